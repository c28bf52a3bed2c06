"""Random queries, whole and split over tasks that are saved and rescaled in mid-run, against the shell."""

from functools import partial
from itertools import count, groupby
from random import Random

import pytest

from properties.event_time_queries import EventTimeQueries
from properties.feed import Insert, random_feed, random_values
from properties.laws import names_in, seeds
from properties.model import Changes, Source, Table
from properties.pattern_queries import PatternQueries
from properties.queries import Queries
from support.libweir import Plan, Team, WeirError
from support.sinks import final_result, net, rows_of, run_on_one_server

FAMILIES = {"sliding": Queries}
FAMILIES |= {family: partial(EventTimeQueries, family) for family in EventTimeQueries.FAMILIES}
FAMILIES |= {f"pattern_{family}": partial(PatternQueries, family) for family in PatternQueries.FAMILIES}


def lines(rows):
    return "".join(
        ",".join("" if value is None else str(value) for value in row) + "\n" for row in rows
    ).encode()


def arrivals(feed):
    """Two streams come in the order in which a server merges their files.

    They have no row at or behind the watermark, whose fate on a server depends on the other stream.
    """
    newest, rows = {}, []
    for row in (event for event in feed.events if isinstance(event, Insert)):
        newest[row.stream] = max(newest.get(row.stream, row.time), row.time)
        if len(feed.delays) == 1 or row.time > newest[row.stream] - max(feed.delays[row.stream], 1):
            rows.append((newest[row.stream], row.stream, (*row.values, row.time)))
    return [row[1:] for row in sorted(rows, key=lambda row: row[:2])]


def script_for(query, feed, random, folder):
    statements = []
    for name in feed.tables:
        (folder / f"{name}.csv").write_bytes(lines(random_values(random) for _ in range(6)))
        statements.append(f"CREATE TABLE {name} (k TEXT, x INT, y INT)")
    for name, delay in feed.delays.items():
        (folder / f"{name}.csv").write_bytes(lines(row for stream, row in arrivals(feed) if stream == name))
        statements.append(
            f"CREATE STREAM {name} (k TEXT, x INT, y INT, ts BIGINT, WATERMARK FOR ts AS ts - {delay})"
        )
    files = [
        f"{sql} WITH (connector = 'file', path = '{sql.split()[2]}.csv', header = false);"
        for sql in statements
    ]
    return "\n".join(
        [*files, f"CREATE SINK result WITH (connector = 'file', path = 'result.csv') AS {query.sql}"]
    )


def run_in_tasks(plan, feed, random, folder):
    for name in feed.tables:
        plan.load_table(name, (folder / f"{name}.csv").read_bytes())
    team = Team(plan, random.randint(1, 4))
    rows = arrivals(feed)
    batches = groupby(enumerate(rows), lambda item: (item[1][0], item[0] // 5))
    for (stream, _), batch in batches:
        team.push(stream, lines(row for _, (_, row) in batch))
        if random.random() < 0.3:
            team.restore(team.save(), random.randint(1, 4))
    team.end()
    return net(
        rows_of("header\n" + team.result.decode()),
        plan.description["result"]["columns"][0]["name"] == "weir_diff",
    )


def shows_how_streams_interleave(query, feed):
    """A shard takes an unordered query's streams in any order."""
    return query.find(Changes) and len(feed.delays) > 1 and not query.is_ordered()


def random_case(family, random, folder):
    while True:
        query = FAMILIES[family](random).query()
        if streams := names_in(query, Source):
            feed = random_feed(random, streams, names_in(query, Table))
            return query, feed, script_for(query, feed, random, folder)


def check(plan, feed, script, random, folder):
    run_on_one_server(script, folder)
    assert run_in_tasks(plan, feed, random, folder) == final_result(folder / "result.csv"), (
        f"{script}\n{plan.explanation}"
    )


@pytest.mark.parametrize("seed", seeds(3))
@pytest.mark.parametrize("family", [family for family in FAMILIES if family != "snapshots"])
def test_a_split_query_gives_the_shells_result(family, seed, tmp_path):
    random = Random(f"{seed}{family}")
    # Many have no key.
    for _ in range(1000):
        query, feed, script = random_case(family, random, tmp_path)
        try:
            plan = Plan(script)
        except WeirError as refusal:
            assert "0A000 the query has no single key" in str(refusal)
            continue
        if not shows_how_streams_interleave(query, feed):
            return check(plan, feed, script, random, tmp_path)
    pytest.fail("no query of the family can be split")


@pytest.mark.parametrize("seed", seeds(2))
@pytest.mark.parametrize("family", FAMILIES)
def test_a_whole_query_gives_the_shells_result(family, seed, tmp_path):
    random = Random(f"{seed}{family}")
    # A server takes two files' rows of equal time by stream, and the library as they come.
    cases = (random_case(family, random, tmp_path) for _ in count())
    _, feed, script = next(case for case in cases if len(case[1].delays) == 1 or not case[0].is_ordered())
    check(Plan(script, splits=False), feed, script, random, tmp_path)
