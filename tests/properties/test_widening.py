"""ALTER COLUMN TYPE under running queries changes none of their steps."""

from random import Random

import pytest

from properties.feed import random_feed, statements_of
from properties.laws import seeds
from properties.many_views import definitions_of, random_queries, run, steps_of_views
from support.programs import Server
from support.wire import SqlError

ALTER = "; ".join(
    f"ALTER {kind} {name} ALTER x TYPE BIGINT, ALTER y TYPE BIGINT"
    for kind, name in [("STREAM", "a"), ("STREAM", "b"), ("TABLE", "t"), ("TABLE", "u")]
)


def can_follow(server, query):
    with server.connect() as connection:
        connection.query(f"CREATE MATERIALIZED VIEW probe AS {query}")
        try:
            connection.query(f"BEGIN; {ALTER}")
        except SqlError as error:
            assert error.code == "2BP01", query
            return False
        finally:
            connection.query("ROLLBACK")
            connection.query("DROP MATERIALIZED VIEW probe")
        return True


@pytest.mark.parametrize("seed", seeds(1))
def test_queries_go_on_when_their_integers_become_bigints(tmp_path, seed):
    random = Random(f"{seed}widening")
    feed = random_feed(random, ["a", "b"], ["t", "u"])
    half = len(feed.events) // 2
    first, later = list(statements_of(feed.events[:half])), list(statements_of(feed.events[half:]))
    with Server() as server:
        run(server, *feed.definitions())
        drawn = random_queries(random)
        queries = [query for query in drawn if can_follow(server, query)]
        assert len(queries) > len(drawn) / 2
        run(server, *definitions_of(queries), *first, *later)
        expected = steps_of_views(server, len(queries))

    with Server(data=tmp_path / "data") as server:
        run(server, *feed.definitions(), *definitions_of(queries), *first, ALTER, *later)
        assert dict(zip(queries, steps_of_views(server, len(queries)), strict=True)) == dict(
            zip(queries, expected, strict=True)
        )
