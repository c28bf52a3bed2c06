import gzip
import shutil
from contextlib import nullcontext

import pytest

from helpers import wait_for
from support.wire import SqlError


def follow(weir, path="app.csv", more=""):
    weir(
        f"CREATE STREAM s (n INT, word TEXT) WITH (connector = 'file', path = '{path}', follow = true{more})"
    )


def append(path, text):
    with path.open("ab") as file:
        file.write(text if isinstance(text, bytes) else text.encode())


def has(weir, *numbers):
    weir.awaits("SELECT n FROM s ORDER BY n", *map(str, numbers))


def rotate(log, copies):
    for number in (3, 2, 1):
        if (old := log.with_name(f"{log.name}.{number}")).exists():
            old.rename(log.with_name(f"{log.name}.{number + 1}"))
    (shutil.copy if copies else shutil.move)(log, log.with_name(f"{log.name}.1"))
    log.write_text("word,n\n")


def test_lines_that_may_be_no_rows_are_counted(weir):
    (weir.files / "a.json").write_text('{"other": 1}\n{"word": "a"}\n')
    (weir.files / "a.csv").write_bytes(b"word,more\r\n,\r\nword,more\r\na,b\r\n")
    for name in ("json", "csv"):
        weir(f"CREATE STREAM {name}s (word TEXT) WITH (connector = 'file', path = 'a.{name}', follow = true)")
        weir.awaits(f"SELECT word FROM {name}s", "a")
    assert weir.rows("SELECT raw FROM weir.rejected") == ['{"other": 1}', ",", "word,more"]


def test_a_half_written_line_waits_for_its_end_also_across_a_restart(weir):
    log = weir.files / "app.csv"
    log.write_text('A title\n\nword,n\r\na,1\r\n"two\nli')
    follow(weir, more=", skip_rows = 1")
    has(weir, 1)
    weir.restart()
    append(log, 'nes",2\nb,x\nc,3')
    has(weir, 1, 2)
    weir.restart()
    append(log, "4\n")
    weir.awaits("SELECT * FROM s", "1 a", "2 two\nlines", "34 c")
    assert weir.rows("SELECT left(detail, 22), raw FROM weir.rejected") == ['file "app.csv", line 7 b,x']


@pytest.mark.parametrize("copies", [False, True])
@pytest.mark.parametrize("is_down", [False, True])
def test_rotation_loses_and_repeats_nothing(weir, copies, is_down):
    log = weir.files / "app.csv"
    log.write_text("word,n\nold,0\n")
    rotate(log, copies)
    append(log, "a,1\n")
    follow(weir)
    has(weir, 1)
    with weir.killed() if is_down else nullcontext():
        for n in (2, 3):
            append(log, f"a,{n}\n")
            rotate(log, copies)
        append(log, "a,4\n")
    has(weir, 1, 2, 3, 4)
    weir.restart()
    append(log, "a,5\n")
    has(weir, 1, 2, 3, 4, 5)
    assert weir("SELECT * FROM weir.rejected") == []


@pytest.mark.parametrize("new_name", ["app.csv.1", "yesterday.txt"])
def test_a_writer_may_go_on_in_the_old_file_and_half_a_line_is_no_row(weir, new_name):
    log = weir.files / "app.csv"
    log.write_text("n,word\n1,a\n")
    follow(weir)
    with weir.killed():
        log.rename(weir.files / new_name)
        log.write_text("n,word\n2,b\n")
    has(weir, 1, 2)
    append(weir.files / new_name, "3,c\n4,d")
    wait_for(lambda: len(weir("SELECT raw FROM weir.rejected UNION ALL SELECT word FROM s")), 4)
    assert weir.rows("SELECT raw FROM weir.rejected") == ["4,d"]
    # A file whose name is no rotated one's is let go once it is at rest.
    if new_name == "app.csv.1":
        append(weir.files / new_name, "5,e\n6,f\n")
        has(weir, 1, 2, 3, 6)


def test_a_truncated_file_is_read_from_its_start_even_if_it_has_grown_again(weir):
    log = weir.files / "app.ndjson"
    log.write_text('{"n": 1}\n')
    follow(weir, "app.ndjson")
    log.write_text('{"n": 2}\n{"n": 3}\n')
    has(weir, 1, 2, 3)
    weir.awaits("SELECT count(*) FROM weir.rejected", "1")
    with weir.killed():
        log.write_text('{"n": 4}\n')
    has(weir, 1, 2, 3, 4)
    weir.awaits("SELECT substring(detail FROM 'truncated.*after line (\\d)') FROM weir.rejected", "1", "2")


def test_an_archive_that_is_cut_short_gives_what_it_has_and_is_reported(weir):
    log = weir.files / "app.csv"
    log.write_text("n,word\n1,a\n")
    follow(weir)
    with weir.killed():
        (weir.files / "app.csv.1.gz").write_bytes(gzip.compress(log.read_bytes() + b"2,b\n")[:-4])
        (weir.files / "new").write_text("n,word\n3,c\n")
        (weir.files / "new").rename(log)
    has(weir, 1, 2, 3)
    weir.awaits("SELECT detail LIKE '%app.csv.1.gz%is damaged%' FROM weir.rejected", "t")


def test_a_line_break_that_comes_in_two_halves_is_one(weir):
    log = weir.files / "app.csv"
    log.write_bytes(b"1\r")
    weir("CREATE STREAM s (n INT) WITH (connector = 'file', path = 'app.csv', follow = true, header = false)")
    append(log, "\n2\r\n")
    has(weir, 1, 2)


def test_files_that_only_look_rotated_are_not_read(weir):
    (weir.files / "other").mkdir()
    log = weir.files / "app.csv"
    log.write_text("n,word\n")
    follow(weir)
    for name in ("other/app.csv", "other/app.csv.1", "app.1.csv", "app.csv.tmp", "app.csv.gz"):
        (weir.files / name).write_text("n,word\n9,other\n")
    append(log, "1,a\n")
    has(weir, 1)
    weir.restart()
    append(log, "2,a\n")
    has(weir, 1, 2)


def test_a_glob_takes_in_files_as_they_come(weir):
    follow(weir, "part-*.csv", ", header = false, encoding = 'latin1'")
    for n in range(200):
        append(weir.files / f"part-{n}.csv", f"{n},é\n".encode("latin1"))
    has(weir, *range(200))
    append(weir.files / "part-150.csv", "200,e\n")
    has(weir, *range(201))
    assert weir.rows("SELECT DISTINCT word FROM s ORDER BY 1") == ["e", "é"]


def test_a_quote_that_is_never_closed_costs_one_line(weir):
    log = weir.files / "app.csv"
    log.write_text('n,word\n1,a\n2,"b\n3,c\n')
    follow(weir)
    log.rename(weir.files / "app.csv.1")
    has(weir, 1, 3)
    assert weir.rows("SELECT raw FROM weir.rejected") == ['2,"b']


def test_a_wrong_header_fails_create_and_later_holds_the_source_up(weir):
    log = weir.files / "app.csv"
    log.write_text("x,y\n1,2\n")
    with pytest.raises(SqlError, match='file "app.csv", line 1'):
        follow(weir)
    log.write_text("n,word\n1,a\n")
    follow(weir)
    log.write_text("x,y\n1,2\n")
    assert "header" in weir.awaits_status("s", "retrying")
    log.write_text("n,word\n2,b\n")
    has(weir, 1, 2)


@pytest.mark.parametrize(
    ("path", "more", "cause"),
    [
        ("../app.csv", "", "42501"),
        ("absent/app.csv", "", "58P01"),
        ("a.gz", "", "22023"),
        ("a", ", encoding = 'UTF-16'", "22023"),
    ],
)
def test_create_fails_with_the_cause(weir, path, more, cause):
    with pytest.raises(SqlError, match=cause):
        follow(weir, path, more)


def test_a_folder_that_has_moved_to_another_disk_is_not_read_again(weir):
    log = weir.files / "app.csv"
    log.write_text("n,word\n1,a\n")
    follow(weir)
    with weir.killed():
        (weir.files / "new").write_text("n,word\n1,a\n2,b\n")
        (weir.files / "new").rename(log)
    has(weir, 1, 2)
