"""libweir's other promises: time across partitions, refusals, bad input, limits and saved state."""

import gzip
import json
import subprocess
from ctypes import c_int64, c_size_t
from pathlib import Path
from random import Random

import pytest

from support.libweir import (
    FAILED_ROWS,
    LATE_ROWS,
    MALFORMED_ROWS,
    MEMORY_BYTES,
    NO_TIME,
    PARCEL_BYTES,
    ROWS_OUT,
    Plan,
    Task,
    Team,
    WeirError,
    call,
)
from support.programs import BIN, ROOT
from support.sinks import net, rows_of

STREAM = "CREATE STREAM s (k INT, v INT, ts BIGINT, WATERMARK FOR ts AS ts) WITH (header = false);"
TABLE = """CREATE TABLE t (k INT PRIMARY KEY, name TEXT);
    INSERT INTO t VALUES (1, 'one'), (2, 'two'), (3, 'three');"""
SUMS = "SELECT k, window_start, sum(v) FROM s [TUMBLE 10] GROUP BY k"
STORED = ROOT / "tests/stored/shards-1.gz"


def lines_of(team):
    return sorted(team.result.decode().split())


def test_the_example_builds_against_an_installation(tmp_path):
    subprocess.run(["cmake", "--install", BIN.parent, "--prefix", tmp_path], check=True, capture_output=True)
    folder = next(tmp_path.rglob("libweir.so")).parent
    flags = [
        "-std=c99",
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{tmp_path}/include",
        f"-L{folder}",
        f"-Wl,-rpath,{folder}",
    ]
    subprocess.run(
        ["cc", *flags, next(tmp_path.rglob("embed.c")), "-lweir", "-o", tmp_path / "embed"], check=True
    )
    done = subprocess.run([tmp_path / "embed"], check=True, capture_output=True, text=True)
    assert done.stdout.split() == ["0,Lund,15", "0,Okafor,5", "10,Silva,9"]
    assert json.loads(done.stderr)["reason"] == "late"


def test_it_needs_no_library_of_a_connector():
    needed = subprocess.check_output(["ldd", BIN.parent / "lib/libweir.so"], text=True)
    assert "libstdc++" in needed
    assert [name for name in ("librdkafka", "libpq", "libcurl") if name in needed] == []


def test_it_exports_only_its_interface_and_starts_no_thread():
    exported = subprocess.check_output(
        ["nm", "-D", "--defined-only", "-j", BIN.parent / "lib/libweir.so"], text=True
    )
    header = (ROOT / "libweir/weir.h").read_text()
    assert exported and all(f"{name}(" in header for name in exported.split())
    threads = len(list(Path("/proc/self/task").iterdir()))
    team = Team(Plan(STREAM + SUMS), 2)
    team.push("s", b"1,1,1\n")
    team.drain()
    assert len(list(Path("/proc/self/task").iterdir())) <= threads


@pytest.mark.parametrize("query", [SUMS, "SELECT 1, window_start, sum(v) FROM s [TUMBLE 10]"])
@pytest.mark.parametrize("first", [0, 1])
def test_a_row_is_late_by_its_own_partition_whichever_is_read_first(query, first):
    team = Team(Plan(STREAM + query), 2, {"s": 2})
    rows = [b"1,1,1\n1,2,25\n1,4,2\n1,4,3\n1,8,22\n", b"1,16,3\n1,32,21\n"]
    for partition in (first, 1 - first):
        team.push("s", rows[partition], partition)
        team.restore(team.save(), 3)
    team.end()
    assert lines_of(team) == ["1,0,17", "1,20,42"]
    assert team.counter(LATE_ROWS) == 2


def test_a_script_may_have_schemas_and_a_search_path():
    script = f"""{STREAM} CREATE SCHEMA a; CREATE STREAM a.s (LIKE s) WITH (header = false);
        SET search_path TO a, public; CREATE VIEW doubled AS SELECT 2 * v AS v FROM s;
        RESET search_path; SELECT v FROM weir.a.doubled"""
    team = Team(Plan(script), 1)
    team.push("a.s", b"1,4,1\n")
    team.end()
    assert lines_of(team) == ["8"]


def test_time_waits_for_the_slowest_partition():
    team = Team(Plan(STREAM + SUMS), 2, {"s": 2})
    team.push("s", b"1,1,1\n1,2,25\n")
    team.drain()
    assert lines_of(team) == []
    team.advance("s", 10, partition=1)
    team.drain()
    assert lines_of(team) == ["1,0,1"]


@pytest.mark.parametrize("first", [0, 1])
def test_rows_of_equal_time_are_ordered_by_partition(first):
    team = Team(Plan(STREAM + "SELECT v, lag(v) OVER (PARTITION BY k ORDER BY ts) FROM s"), 2, {"s": 2})
    for partition, row in [(first, f"1,{first},5"), (1 - first, f"1,{1 - first},5"), (0, "1,7,5")]:
        team.push("s", row.encode(), partition)
        team.drain()
    team.end()
    assert team.result.split() == [b"0,", b"7,0", b"1,7"]


@pytest.mark.parametrize("window", ["TUMBLE 100", "RANGE 90 SLIDE 60 OFFSET 7", "TUMBLE 40 FILL"])
def test_two_stages_give_what_one_does_and_send_little(window):
    calls = """count(*), sum(v) FILTER (WHERE k > 3), avg(v), min(v::TEXT), stddev_pop(v), sum(v::NUMERIC),
        approx_count_distinct(k), count_min(k, 0.1, 0.1)"""
    sql = f"{STREAM} SELECT window_start, {calls} FROM s [{window}]"
    random = Random(window)
    rows = [
        f"{random.randrange(50)},{random.randrange(99)},{n // 100 - (150 if n % 997 == 0 else 0)}\n"
        for n in range(60_000)
    ]
    teams = Team(Plan(sql), 2), Team(Plan(sql, splits=False), 1)
    for team in teams:
        for first in range(0, len(rows), 10_000):
            team.push("s", "".join(rows[first : first + 10_000]).encode())
        team.end()
    split, whole = teams
    assert split.plan.description["distribution"] == "two_stage"
    assert lines_of(split) == lines_of(whole) != []
    assert split.counter(LATE_ROWS) == whole.counter(LATE_ROWS) > 0
    assert 0 < split.counter(PARCEL_BYTES) < 2 * len(rows)


@pytest.mark.parametrize("window", ["TUMBLE 10", "RANGE 15 SLIDE 10", "RANGE 12", "RANGE UNBOUNDED"])
@pytest.mark.parametrize(
    "join",
    [
        "s [{}] JOIN t USING (k)",
        "t JOIN s [{}] ON t.k >= s.k % 4",
        "s [{}] LEFT JOIN t ON t.k = 6 / s.k AND v > 20",
        "t RIGHT JOIN s [{}] USING (k)",
        "s [{}] JOIN (SELECT k, k - 1 AS lower FROM t) u USING (k) JOIN t ON t.k = lower",
    ],
)
def test_a_window_is_split_by_a_column_of_the_table_that_it_joins(window, join):
    query = f"SELECT name, count(*), max(v) FROM {join.format(window)} WHERE v <> 7 GROUP BY name"
    sql = STREAM + TABLE + query
    random = Random(sql)
    rows = "".join(f"{random.randint(1, 5)},{random.randrange(40)},{n // 3}\n" for n in range(300))
    split, whole = teams = Team(Plan(sql), 3), Team(Plan(sql, splits=False), 1)
    for team in teams:
        team.push("s", rows.encode())
        team.end()
    assert "hashed by name" in split.plan.explanation
    has_diffs = "SLIDE" not in window and "RANGE" in window
    results = [net(rows_of("header\n" + team.result.decode()), has_diffs) for team in teams]
    assert results[0] == results[1] and whole.result


def test_a_window_with_no_key_runs_in_two_stages_though_it_joins_a_table():
    team = Team(Plan(STREAM + TABLE + "SELECT window_start, min(name) FROM s [TUMBLE 5] JOIN t USING (k)"), 2)
    team.push("s", b"2,0,1\n3,0,2\n4,0,6\n1,0,11\n")
    team.end()
    assert (team.plan.description["distribution"], lines_of(team)) == ("two_stage", ["0,three", "10,one"])


@pytest.mark.parametrize(
    ("query", "route", "result"),
    [
        ("SELECT name FROM s JOIN t USING (k)", "stateless", ["one", "one", "two"]),
        (
            "SELECT name, n FROM (SELECT k, count(*) AS n FROM s [TUMBLE 9] GROUP BY k) c JOIN t USING (k)",
            "2: hashed by k",
            ["one,2", "two,1"],
        ),
        (
            "SELECT name FROM (SELECT count(*)::INT AS n FROM s [TUMBLE 9] GROUP BY k) c JOIN t ON k = n",
            "whole in every shard",
            ["one", "two"],
        ),
        (
            "SELECT name, v FROM t LEFT JOIN s [RANGE UNBOUNDED] ON s.k = t.k WHERE t.k = 3",
            "1: hashed by k",
            ["1,three,"],
        ),
    ],
)
def test_a_table_is_split_where_it_can_be_and_else_copied(query, route, result):
    team = Team(Plan(STREAM + TABLE + query), 3)
    assert route in team.plan.explanation
    team.push("s", b"1,0,1\n2,0,2\n")
    team.restore(team.save(), 2)
    team.push("s", b"1,0,3\n")
    team.end()
    assert lines_of(team) == result


def test_a_key_that_is_computed_above_a_window_is_worked_out_before_the_shuffle():
    team = Team(Plan(STREAM + "SELECT 12 / k, count(*) FROM s [RANGE 10] GROUP BY 1"), 3)
    assert "hashed by 12 / k" in team.plan.explanation
    team.push("s", b"5,0,1\n0,0,2\n6,0,3\n")
    team.end()
    assert team.result.split() == [b"1,2,1", b"-1,2,1", b"1,2,2"]
    assert team.counter(FAILED_ROWS) == 1


def test_derived_streams_and_functions_become_part_of_the_query():
    script = f"""{STREAM} CREATE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
        from s[v > 1] select k, v insert into large;
        CREATE STREAM sums AS SELECT k, sum(twice(v)) AS total FROM large [TUMBLE 10] GROUP BY k;
        CREATE SINK out WITH (format = 'json') AS SELECT total FROM sums"""
    team = Team(Plan(script), 2)
    team.push("s", b"1,1,1\n1,2,2\n1,3,3\n")
    team.end()
    assert json.loads(team.result) == {"total": 10}


KAFKA = "connector = 'kafka', brokers = 'b', topic = 't'"
REFUSALS = {
    "SELECT count(*) FROM s": ['"Aggregate count(*)"', "Add a GROUP BY"],
    "SELECT count(DISTINCT k) FROM s [TUMBLE 5]": ['"Window [TUMBLE 5]', "approx_count_distinct"],
    "SELECT * FROM s [ROWS 5]": ['"Window [ROWS 5]"', "PARTITION BY"],
    "SELECT * FROM s ORDER BY v LIMIT 3": ['"Top', "QUALIFY"],
    "SELECT * FROM s a JOIN s b ON a.v < b.v": ["join", "equal columns"],
    "SELECT a.v FROM PATTERN (EVERY a=s -> b=s)": ["Pattern", "PARTITION BY"],
    "SELECT n, count(*) FROM (SELECT count(*) AS n FROM s GROUP BY k) c GROUP BY n": [
        "GROUP BY n",
        "GROUP BY k",
        "second job",
    ],
    "SELECT * FROM s TABLESAMPLE BERNOULLI (5)": ["Sample by a column"],
    "SELECT name, sum(n) FROM (SELECT k, count(*) AS n FROM s GROUP BY k) c JOIN t USING (k) GROUP BY name": [
        "Join the table first"
    ],
    "SELECT * FROM t": ["reads no stream"],
    f"CREATE SINK o WITH ({KAFKA}, key = 'n') AS SELECT k, count(*) AS n FROM s GROUP BY k": ["sink's key"],
    "CREATE SINK o WITH (connector = 'webhook', url = 'x') AS SELECT * FROM s": ["'webhook'", "file, kafka"],
    f"CREATE TABLE c (k INT PRIMARY KEY) WITH ({KAFKA})": ['table "c" would change', "ROWS 1"],
    "CREATE TABLE c (k INT) WITH (connector = 'file', path = 'c', follow = true)": ['table "c" would change'],
    "CREATE TABLE c AS SELECT * FROM t": ["needs a server", "CREATE VIEW"],
    "UPDATE t SET name = 'x'": ["needs a server", "never change"],
    "SELECT * FROM s; INSERT INTO t VALUES (4, 'four')": ['would change "t"'],
    "INSERT INTO s VALUES (1, 1, 1)": ['would change "s"'],
    f"CREATE STREAM m (k INT) WITH ({KAFKA}); SELECT k FROM m [TUMBLE 1 SECOND]": [
        "arrival time",
        "METADATA",
    ],
    f"CREATE STREAM m (ts TIMESTAMP, WATERMARK FOR ts AS ts) WITH ({KAFKA}, idle_timeout = '1s')": [
        "idle_timeout"
    ],
    "CREATE STREAM d (WATERMARK FOR w AS w) AS SELECT ts + 1 AS w FROM s": ["WATERMARK of its own"],
}


@pytest.mark.parametrize("sql", REFUSALS)
def test_what_cannot_be_split_is_refused_with_a_way_forward(sql):
    with pytest.raises(WeirError) as refusal:
        Plan(STREAM + TABLE + sql)
    assert refusal.value.sqlstate == "0A000"
    assert all(words in str(refusal.value) for words in REFUSALS[sql]), refusal.value


def test_no_row_vanishes_uncounted():
    team = Team(Plan(STREAM + "SELECT k, 10 / sum(v), sum(10 / k) FROM s [TUMBLE 10] GROUP BY k"), 2)
    team.push("s", b"1,5,11\n1,five,12\n1,1,\n0,1,13\n2,0,14\n1,1,2\n")
    team.end()
    assert lines_of(team) == ["1,2,10"]
    assert [team.counter(which) for which in (LATE_ROWS, MALFORMED_ROWS, FAILED_ROWS)] == [1, 2, 2]
    assert sorted(row["reason"] for row in team.rejected) == [
        "error",
        "error",
        "late",
        "malformed",
        "malformed",
    ]


def test_a_times_offset_is_applied():
    team = Team(Plan("CREATE STREAM s (at TIMESTAMP) WITH (header = false); SELECT at FROM s"), 1)
    team.push("s", b"2025-10-26T02:10:00+01:00\n")
    team.end()
    assert team.result == b"2025-10-26 01:10:00\n"


def test_a_tables_file_is_checked_as_on_a_server():
    script = (
        STREAM + "CREATE TABLE t (k INT PRIMARY KEY) WITH (on_error = '{}'); SELECT k FROM s JOIN t USING (k)"
    )
    assert Plan(script.format("ignore")).load_table("t", b"k\n1\n1\nx\n2\n") == 2
    with pytest.raises(WeirError, match='23505 table "t", line 3: duplicate key'):
        Plan(script.format("stop")).load_table("t", b"k\n1\n1\n")


def test_a_task_fails_at_its_memory_limit_and_stays_failed():
    team = Team(
        Plan(STREAM + "CREATE SINK o WITH (memory_limit = '4 MB') AS SELECT k, count(*) FROM s GROUP BY k"), 1
    )
    with pytest.raises(WeirError, match="53200 .* 4 MiB"):
        for first in range(0, 1_000_000, 5000):
            team.push("s", "".join(f"{k},0,0\n" for k in range(first, first + 5000)).encode())
            team.drain()
    assert team.counter(MEMORY_BYTES) < 5 << 20
    with pytest.raises(WeirError, match="53200"):
        team.tasks[0].save(0)


def test_state_stays_level_once_windows_close():
    team = Team(Plan(STREAM + SUMS), 2)
    sizes = []
    for window in range(30):
        team.push("s", "".join(f"{window * 5000 + k},0,{window * 10}\n" for k in range(5000)).encode())
        team.drain()
        sizes.append(team.counter(MEMORY_BYTES))
    assert 0 < sizes[-1] < 1.5 * sizes[9]


def test_saved_state_is_refused_unless_it_is_sound_and_this_querys():
    team = Team(Plan(STREAM + SUMS), 1)
    team.push("s", b"1,1,1\n")
    with pytest.raises(WeirError, match="55000 the task has work in hand"):
        team.tasks[0].save(0)
    saved = team.save()[100]
    for sql, index, state, words in [
        (SUMS, 1, saved[:-1], "XX001 the saved shard is damaged"),
        (SUMS, 1, saved[:40] + b"\xff" + saved[41:], "XX001 the saved shard is damaged"),
        (SUMS, 1, b"WEIRSHRD", "XX001"),
        (SUMS, 1, b"", "XX001 these bytes are not a saved shard"),
        (SUMS, 1, saved[:8] + b"\x03" + saved[9:], "0A000 the shard was saved in format 3"),
        (SUMS.replace("sum", "max"), 1, saved, "55000 the state was saved by another query"),
        (SUMS, 0, saved, "22023 shard 100 is not one of this task's"),
    ]:
        with pytest.raises(WeirError, match=words):
            Task(Plan(STREAM + sql), index, 2).take("restore", state)
    Task(Plan(f"{STREAM}\n-- laid out anew\n{SUMS.lower()}"), 1, 2).take("restore", saved)
    other_files = Task(team.plan)
    other_files.call("expect", "s", 0, b"new.csv", c_int64(NO_TIME))
    with pytest.raises(WeirError, match="other files"):
        other_files.take("restore", saved)


def test_wrong_calls_give_errors():
    plan = Plan(STREAM + SUMS)
    task = Task(plan)
    task.call("end", "s", 0)
    for words, wrong in {
        "no task 2 of 2": lambda: Task(plan, 2, 2),
        'reads no stream "z"': lambda: task.call("end", "z", 0),
        "an argument is NULL": lambda: task.call("push", "s", 0, None, c_size_t(5)),
        "takes no messages": lambda: task.call("push_messages", "s", 0, bytes(48), c_size_t(1)),
        "not from a task of this query": lambda: task.take("receive", bytes(64)),
        "the plan has tasks": lambda: plan.load_table("s", b""),
        "flags 6": lambda: call("plan_open", b"", c_size_t(0), 6, c_int64(0), bytes(8)),
        "has no query": lambda: Plan(STREAM),
        "input after its end": lambda: task.call("push", "s", 0, b"1,1,1", c_size_t(5)),
    }.items():
        with pytest.raises(WeirError, match=words):
            wrong()


def test_two_rows_with_one_key_fail_a_keyed_sink_also_after_a_restore():
    def team_with(key):
        sink = f"CREATE SINK o WITH ({KAFKA}, format = 'csv', key = '{key}')"
        return Team(Plan(f"{STREAM} {sink} AS SELECT k, -v AS w, count(*) FROM s GROUP BY k, v"), 2)

    team = team_with("k")
    team.push("s", b"1,1,1\n2,1,1\n1,1,2\n")
    saved = team.save()
    team.restore(saved, 3)
    team.push("s", b"1,1,3\n")
    team.drain()
    team.push("s", b"2,2,4\n")
    with pytest.raises(WeirError, match=r'23505 two rows of "o" have the key \(2\)'):
        team.drain()

    mended = team_with("k, w")
    mended.restore(saved, 1)
    mended.push("s", b"1,1,3\n2,2,4\n")
    mended.drain()
    assert mended.counter(ROWS_OUT) == 2


def test_time_waits_for_a_partition_that_is_announced_in_mid_run():
    team = Team(Plan(STREAM + SUMS), 2)
    team.push("s", b"1,1,1\n")
    team.drain()
    team.tasks[-1].call("advance", "s", 2, c_int64(NO_TIME))
    team.push("s", b"1,2,50\n")
    team.restore(team.save(), 3)
    team.push("s", b"1,4,2\n1,0,50\n", partition=2)
    team.drain()
    assert lines_of(team) == []
    team.push("s", b"1,8,3\n1,0,50\n", partition=1)
    team.drain()
    assert (lines_of(team), team.counter(LATE_ROWS)) == (["1,0,13"], 0)


def test_shards_that_the_first_format_saved_are_still_restored():
    """They were saved after partition 0 had given 1,1,1 and 2,2,2 and 1,4,15 and, late, 2,8,3."""
    team = Team(
        Plan(STREAM + "SELECT k, sum(v), approx_count_distinct(v) FROM s [TUMBLE 10] GROUP BY k"), 1, {"s": 2}
    )
    saved = [b"WEIRSHRD" + rest for rest in gzip.decompress(STORED.read_bytes()).split(b"WEIRSHRD")[1:]]
    team.restore(dict(enumerate(saved)), 3)
    team.push("s", b"1,16,4\n2,32,5\n", partition=1)
    team.end()
    assert lines_of(team) == ["1,17,2", "1,4,1", "2,34,2"]
    assert team.counter(LATE_ROWS) == 1
