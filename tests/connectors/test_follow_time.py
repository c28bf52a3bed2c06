"""Each file of a followed glob has a watermark of its own."""

import os
import time

WINDOWS = "SELECT extract(hour FROM window_start), n FROM hourly ORDER BY 1"


def write(weir, name, *hours):
    with (weir.files / name).open("a") as file:
        file.write("".join(f"2025-03-01 {hour:02}:00:00\n" for hour in hours))


def follow(weir, more=""):
    weir(
        "CREATE STREAM s (at TIMESTAMP, WATERMARK FOR at AS at)"
        f" WITH (connector = 'file', path = '*.csv', follow = true, header = false{more})"
    )
    weir("CREATE MATERIALIZED VIEW hourly AS SELECT window_start, count(*) AS n FROM s [TUMBLE 1 HOUR]")


def test_files_at_different_times_do_not_make_each_other_late(weir):
    write(weir, "ahead.csv", 10, 11)
    write(weir, "behind.csv", 1, 2)
    follow(weir, ", idle_timeout = '1 hour'")
    weir.awaits(WINDOWS, "1 1")
    write(weir, "ahead.csv", 12)
    weir.awaits("SELECT count(*) FROM s", "5")
    with weir.killed():
        write(weir, "behind.csv", 2)
        (weir.files / "behind.csv").rename(weir.files / "behind.csv.1")
        write(weir, "behind.csv", 3, 10, 13)
    weir.awaits(WINDOWS, "1 1", "2 2", "3 1", "10 2", "11 1")
    assert weir("SELECT * FROM weir.rejected") == []


def test_long_files_are_read_in_step(weir):
    for name in "abc":
        write(weir, f"{name}.csv", *(hour for hour in range(20) for _ in range(3000)))
    follow(weir, ", idle_timeout = '1 hour'")
    weir.awaits("SELECT count(*), sum(n) FROM hourly", f"19 {19 * 9000}")
    # The most that a row has been ahead of one that came later, which is what has to wait in memory.
    hours = [int(hour) for hour in weir.rows("SELECT extract(hour FROM at) FROM s")]
    assert len(hours) - hours[::-1].index(0) < hours.index(19)


def test_a_file_that_has_long_been_silent_holds_nothing_back(weir):
    write(weir, "finished.csv", 1)
    os.utime(weir.files / "finished.csv", (0, time.time() - 60))
    write(weir, "live.csv", 2, 3)
    follow(weir)
    weir.awaits(WINDOWS, "1 1", "2 1")


def test_when_all_files_are_silent_time_stands_at_the_newest_row(weir):
    for name, hour in [("a.csv", 1), ("b.csv", 2), ("c.csv", 3)]:
        write(weir, name, hour)
        os.utime(weir.files / name, (0, time.time() - 60))
    follow(weir)
    weir.awaits(WINDOWS, "1 1", "2 1")


def test_files_that_are_rotated_away_or_deleted_let_go_and_a_new_one_takes_a_number(weir):
    for name, hours in [("rotated.csv", [1]), ("deleted.csv", [23]), ("live.csv", [2, 3])]:
        write(weir, name, *hours)
    follow(weir, ", idle_timeout = '1 hour'")
    weir.awaits("SELECT count(*) FROM s", "4")
    (weir.files / "rotated.csv").rename(weir.files / "rotated.csv.1")
    (weir.files / "deleted.csv").unlink()
    weir.awaits(WINDOWS, "1 1", "2 1")
    weir.awaits("SELECT count(*) FROM weir.partitions WHERE idle", "2")
    write(weir, "new.csv", 4)
    weir.awaits("SELECT count(*) FROM s", "5")
    write(weir, "live.csv", 9)
    weir.awaits("SELECT count(*) FROM s", "6")
    write(weir, "new.csv", 4, 5)
    weir.awaits(WINDOWS, "1 1", "2 1", "3 1", "4 2")
    assert weir("SELECT * FROM weir.rejected") == []
