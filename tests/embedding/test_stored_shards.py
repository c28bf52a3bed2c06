"""Shards that Weir 0.1 saved, as a Flink savepoint holds them. tests/stored/make.py made them."""

import gzip
import json

import pytest

from support.libweir import Plan, Team, WeirError
from support.sinks import net, rows_of
from support.stored import SHARD_INPUTS, SHARD_QUERIES, STORED, shard_rows

SAVED = json.loads(gzip.decompress((STORED / "shards-1-queries.json.gz").read_bytes()))


def shards_of(query):
    return {int(number): bytes.fromhex(state) for number, state in SAVED[query]["shards"].items()}


def final_result(team, earlier=""):
    team.end()
    has_diffs = team.plan.description["result"]["columns"][0]["name"] == "weir_diff"
    return net(rows_of("header\n" + earlier + team.result.decode()), has_diffs)


@pytest.mark.parametrize("saves_again", [False, True])
@pytest.mark.parametrize("query", SHARD_QUERIES)
def test_a_query_goes_on_from_its_shards_by_todays_rules(query, saves_again):
    plan = Plan(SHARD_INPUTS + query, splits=SHARD_QUERIES[query])
    unbroken, restored = Team(plan, 1), Team(plan, 1)
    unbroken.push("s", shard_rows(0, 30))
    restored.restore(shards_of(query), 3)
    if saves_again:
        restored.restore(restored.save(), 2)
    restored.push("s", shard_rows(17, 30))
    assert final_result(restored, SAVED[query]["result"]) == final_result(unbroken)


def test_the_shards_of_another_query_are_refused():
    query = next(iter(SHARD_QUERIES))
    with pytest.raises(WeirError, match="55000 the state was saved by another query"):
        Team(Plan(SHARD_INPUTS + query.replace("sum", "max")), 1).restore(shards_of(query), 1)
