"""A time with an offset fills a TIMESTAMP in UTC, by every way in but SQL's own."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from helpers import Topic

TIME, IN_UTC = "2025-10-26T02:10:00+01:00", "2025-10-26 01:10:00"
COLUMNS = "(at TIMESTAMP, times TIMESTAMP[])"
BODIES = {"csv": f"at,times\n{TIME},{{{TIME}}}\n", "json": json.dumps({"at": TIME, "times": [TIME]}) + "\n"}


def has(weir, time):
    weir.awaits("SELECT at, times[1] FROM s", f"{time} {time}")


@pytest.mark.parametrize("follows", [False, True])
@pytest.mark.parametrize("form", BODIES)
def test_a_file(weir, form, follows):
    (weir.files / f"in.{form}").write_text(BODIES[form])
    weir("SET TIME ZONE 'Asia/Tokyo'")
    weir(f"CREATE STREAM s {COLUMNS} WITH (connector = 'file', path = 'in.{form}', follow = {follows})")
    has(weir, IN_UTC)


@pytest.mark.parametrize(("form", "media_type"), [("csv", "text/csv"), ("json", "application/x-ndjson")])
def test_http(weir, form, media_type):
    weir(f"CREATE STREAM s {COLUMNS}")
    with closing(HTTPConnection("127.0.0.1", weir.server.http_port)) as http:
        http.request("POST", "/v1/streams/s", BODIES[form], {"Content-Type": media_type})
        assert json.load(http.getresponse()) == {"rows": 1}
    has(weir, IN_UTC)


def test_kafka(weir, kafka):
    topic = Topic(kafka)
    topic.send(BODIES["json"])
    weir(f"CREATE STREAM s {COLUMNS} WITH ({topic.options})")
    has(weir, IN_UTC)


@pytest.mark.parametrize(
    "write", [f"INSERT INTO s VALUES ('{TIME}', '{{{TIME}}}')", "COPY s FROM 'in.csv' (FORMAT csv, HEADER)"]
)
def test_literals_and_plain_copy_ignore_it_as_postgresql_does(weir, write):
    (weir.files / "in.csv").write_text(BODIES["csv"])
    weir(f"CREATE STREAM s {COLUMNS}; {write}")
    has(weir, "2025-10-26 02:10:00")
