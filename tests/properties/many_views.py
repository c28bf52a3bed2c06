"""Many random queries as the views v0, v1, ... of one server, to compare one run's steps with another's."""

from functools import partial

from properties.event_time_queries import EventTimeQueries
from properties.laws import line_of, names_in
from properties.model import Source
from properties.pattern_queries import PatternQueries
from properties.queries import Queries
from support import results

GENERATORS = [
    Queries,
    *(partial(EventTimeQueries, family) for family in EventTimeQueries.FAMILIES),
    Queries,
    *(partial(PatternQueries, family) for family in PatternQueries.FAMILIES),
]


def random_queries(random):
    """Each reads a stream, so that its steps' times do not come from the server's clock."""
    queries = [generator(random).query() for generator in GENERATORS * 4]
    return [query.sql for query in queries if names_in(query, Source)]


def run(server, *statements):
    with server.connect() as connection:
        return [connection.query(sql) for sql in statements]


def steps_of_views(server, count):
    subscriptions = run(server, *(f"SUBSCRIBE v{n} FROM START UNTIL NOW" for n in range(count)))
    return [[line_of(*step) for step in results.steps_of(rows)] for rows in subscriptions]


def definitions_of(queries):
    return [
        f"CREATE MATERIALIZED VIEW v{n} WITH (retention = '1 hour') AS {q}" for n, q in enumerate(queries)
    ]
