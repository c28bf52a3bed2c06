"""What falls due at a time is part of the step of the first row at that time, in whichever shard that is."""

import gzip
import json
from pathlib import Path
from random import Random

import pytest

from support.libweir import LATE_ROWS, PARCEL_BYTES, Plan, Team
from support.sinks import final_result, net, rows_of, run_on_one_server

STREAM = "CREATE STREAM {} (k INT, v INT, ts BIGINT, WATERMARK FOR ts AS ts - {}) WITH (header = false{});"
COUNTS = "SELECT k, count(*) FROM s [RANGE 3] GROUP BY k"
ABSENCES = "SELECT a.k, a.v FROM PATTERN (EVERY a=s[v = 0] -> NOT s[v = 1] FOR 2 PARTITION BY k)"
SUMS = "ISTREAM(SELECT * FROM (SELECT k, sum(v) % 2 AS odd FROM s [{}] GROUP BY k) [RANGE {}])"
QUERIES = {
    "istream": f"ISTREAM({COUNTS})",
    "dstream": "DSTREAM(SELECT k FROM s [RANGE 2])",
    "now": "ISTREAM(SELECT k FROM s [NOW])",
    "filter": "ISTREAM(SELECT k, max(v) FROM s [RANGE 2] WHERE v > 0 GROUP BY k)",
    "two_streams": "DSTREAM(SELECT k FROM s [RANGE 2] JOIN t [RANGE 3] USING (k))",
    "deadline": f"ISTREAM(SELECT * FROM ({ABSENCES} UNION ALL SELECT k, v FROM s) [PARTITION BY k ROWS 1])",
    "after_tumble": SUMS.format("TUMBLE 2", 2),
    "after_hop": SUMS.format("RANGE 7 SLIDE 4 OFFSET 2", 4),
    "after_session": SUMS.format("PARTITION BY k SESSION 1", 2),
    "after_outer_join": """DSTREAM(SELECT * FROM
        (SELECT s.k FROM s LEFT JOIN t ON s.k = t.k AND t.ts BETWEEN s.ts AND s.ts + 1) [RANGE 2])""",
}


def lines(rows):
    return "".join(f"{k},{v},{ts}\n" for k, v, ts in rows).encode()


def result_of(team, earlier=""):
    team.end()
    return net(rows_of("header\n" + earlier + team.result.decode()), are_changes=False)


def on_a_server(query, rows_by_stream, folder):
    script = ""
    for stream, rows in rows_by_stream.items():
        (folder / f"{stream}.csv").write_bytes(lines(sorted(rows, key=lambda row: row[2])))
        script += STREAM.format(stream, 0, f", connector = 'file', path = '{stream}.csv'")
    run_on_one_server(f"{script} CREATE SINK o WITH (connector = 'file', path = 'o.csv') AS {query}", folder)
    return final_result(folder / "o.csv")


def test_a_count_that_dips_before_a_later_row_of_the_same_time_is_shown():
    team = Team(Plan(STREAM.format("s", 0, "") + QUERIES["istream"]), 2)
    team.push("s", b"1,0,0\n1,0,1\n2,0,3\n")
    team.restore(team.save(), 3)
    team.push("s", b"1,0,3\n")
    team.end()
    assert [line for line in team.result.split() if line.startswith(b"1,")] == [b"1,1", b"1,2"] * 2


@pytest.mark.parametrize(("partitions", "delay"), [(1, 0), (1, 2), (3, 0), (3, 2)])
@pytest.mark.parametrize("name", QUERIES)
def test_tasks_give_what_a_server_gives_for_rows_in_their_order(name, partitions, delay, tmp_path):
    random = Random(f"{name}{partitions}{delay}")
    plan = Plan(STREAM.format("s", delay, "") + STREAM.format("t", delay, "") + QUERIES[name])
    streams = [stream["name"] for stream in plan.description["streams"]]
    on_time, batches = {stream: [] for stream in streams}, {}
    for stream in streams:
        for partition in range(partitions):
            times = [n * partitions // 3 - random.randint(0, delay + 2) for n in range(240 // partitions)]
            rows = [(random.randrange(4), random.randrange(3), time) for time in times]
            on_time[stream] += [row for n, row in enumerate(rows) if row[2] >= max(times[: n + 1]) - delay]
            batches[stream, partition] = [rows[n : n + 8] for n in range(0, len(rows), 8)]
        # Only one key has windows open at the end, where each shard's time runs on by itself.
        on_time[stream].append((0, 0, 1000))
        batches[stream, 0].append([(0, 0, 1000)])

    team = Team(plan, 2, dict.fromkeys(streams, partitions))
    while unread := [source for source, rest in batches.items() if rest]:
        stream, partition = random.choice(unread)
        team.push(stream, lines(batches[stream, partition].pop(0)), partition)
        if random.random() < 0.2:
            team.restore(team.save(), random.choice([1, 3, 7]))
    expected = on_a_server(QUERIES[name], on_time, tmp_path)
    assert expected and result_of(team) == expected
    assert team.counter(LATE_ROWS) > 0


@pytest.mark.parametrize(("query", "most_bytes"), [("{}", 100), ("ISTREAM({})", 2100)])
def test_times_are_sent_only_if_the_query_needs_them(query, most_bytes):
    counts = "SELECT k, count(*) FROM s [RANGE 3] WHERE v > 0 GROUP BY k"
    team = Team(Plan(STREAM.format("s", 0, "") + query.format(counts)), 2)
    team.push("s", lines((n, 0, n) for n in range(1000)))
    team.drain()
    assert 0 < team.counter(PARCEL_BYTES) < most_bytes


@pytest.mark.parametrize("version", ["1", "2"])
def test_shards_that_were_saved_with_no_first_rows_go_on(version, tmp_path):
    """They were saved after the first 12 rows, of which some were waiting for the watermark."""
    saved = json.loads(gzip.decompress(Path(__file__).with_name("istream_shards.json.gz").read_bytes()))[
        version
    ]
    rows = [(n % 2, 0, n) for n in range(12)] + [(n % 3, 0, n // 2 + 6) for n in range(12, 40)]
    team = Team(Plan(STREAM.format("s", 2, "") + QUERIES["istream"]), 1)
    team.restore({shard: bytes.fromhex(state) for shard, state in enumerate(saved["shards"])}, 3)
    team.restore(team.save(), 2)
    team.push("s", lines(rows[12:]))
    assert result_of(team, saved["result"]) == on_a_server(QUERIES["istream"], {"s": rows}, tmp_path)
