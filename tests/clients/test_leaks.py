"""What a guest may go on reading, and what SHOW CREATE gives."""

import time

import pytest

from support.wire import SqlError

SETUP = """CREATE STREAM s (x INT); CREATE TABLE t (x INT); INSERT INTO t VALUES (1);
           CREATE VIEW plain AS SELECT x FROM t; CREATE MATERIALIZED VIEW kept AS SELECT x FROM t;
           CREATE ROLE guest LOGIN; GRANT SELECT ON plain, kept TO guest"""
ENDINGS = [
    ("plain", "DROP VIEW plain", "42P01"),
    ("plain", "CREATE OR REPLACE VIEW plain AS SELECT x FROM t WHERE x < 0", "42P01"),
    ("plain", "REVOKE SELECT ON plain FROM guest", "42501"),
    ("plain", "DROP ROLE guest", "28000"),
    ("kept", "DROP MATERIALIZED VIEW kept", "42P01"),
    ("kept", "REVOKE SELECT ON kept FROM guest", "42501"),
    ("kept", "DROP ROLE guest", "28000"),
]


@pytest.mark.parametrize(("view", "ending", "code"), ENDINGS)
def test_a_subscription_ends_with_its_view_its_grant_or_its_role(server, raw, view, ending, code):
    raw.query(SETUP)
    forms = [
        f"SUBSCRIBE {view}",
        f"SUBSCRIBE (SELECT x + 1 FROM {view})",
        f"COPY (SUBSCRIBE {view}) TO STDOUT",
    ]
    guests = [server.connect(user="guest") for _ in forms]
    for guest, form in zip(guests, forms, strict=True):
        guest.send(b"Q", form.encode() + b"\0")
        guest.receive_until(b"d" if form.startswith("COPY") else b"D")
    with server.connect(user="guest") as holder:
        holder.query(f"DECLARE c CURSOR WITH HOLD FOR SUBSCRIBE {view}; FETCH 1 c")
        raw.query(ending)
        # It ends though no row comes.
        for guest in guests:
            with guest, pytest.raises((SqlError, ConnectionError), match=code):
                guest.result()
        raw.query("INSERT INTO t VALUES (-2)")
        with pytest.raises((SqlError, ConnectionError), match=code):
            holder.query("FETCH 1 c")


def test_a_subscription_ends_when_a_row_fails_and_can_be_resumed_once_it_is_mended(server, raw):
    raw.query("CREATE TABLE t (v TEXT)")
    raw.query("CREATE MATERIALIZED VIEW total WITH (retention = '1 day') AS SELECT sum(v::int) FROM t")
    for name, source in (("a", "total"), ("b", "(SELECT sum(v::int) FROM t)")):
        raw.query(f"DECLARE {name} CURSOR WITH HOLD FOR SUBSCRIBE {source}; FETCH 1 {name}")
    raw.query("INSERT INTO t VALUES ('1')")
    raw.query("INSERT INTO t VALUES ('oops'), ('10')")
    raw.query("UPDATE t SET v = '100' WHERE v = 'oops'")
    for name in "ab":
        assert [row[2:] for row in raw.query(f"FETCH 2 {name}")] == [["-1", None], ["1", "1"]]
        with pytest.raises(SqlError, match="22P02.*oops"):
            raw.query(f"FETCH 1 {name}")
    assert [row[2:] for row in raw.query("SUBSCRIBE total AFTER 1 UNTIL NOW")] == [["-1", "1"], ["1", "111"]]


def test_only_the_owner_sees_a_literal_secret(server, raw):
    options = "connector = 'webhook', url = 'http://127.0.0.1:1/hunter1', \"headers\" $$Token: hunter2$$"
    create = f"CREATE SINK k WITH ({options}, timeout = '1 s') AS SELECT url = 'shown' AS is_it FROM s"
    raw.query("CREATE STREAM s (url TEXT); CREATE ROLE guest LOGIN")
    raw.query(create)
    raw.query("GRANT SELECT ON k TO guest; GRANT SELECT ON weir.sessions TO guest")
    raw.query("ALTER SINK k SET (headers = E'Token: it\\'s hunter3')")
    with server.connect() as writer:
        writer.query("INSERT INTO s VALUES ('')")
        deadline = time.monotonic() + 60
        while writer.query("SELECT status FROM weir.connectors") != [["retrying"]]:
            assert time.monotonic() < deadline
            time.sleep(0.02)
    with server.connect(user="guest") as guest:
        [[shown]] = guest.query("SHOW CREATE k")
        sessions = guest.query("SELECT statement FROM weir.sessions WHERE statement LIKE 'ALTER%'")
        assert "hunter" not in str(
            guest.query("EXPLAIN (FORMAT json) k") + guest.query("TABLE weir.connectors")
        )
    assert shown == (
        "CREATE SINK k WITH (connector = 'webhook', url = '***', \"headers\" '***', timeout = '1 s') "
        "AS SELECT url = 'shown' AS is_it FROM s;\nALTER SINK \"k\" SET (headers = '***')"
    )
    assert sessions == [["ALTER SINK k SET (headers = '***')"]]
    assert raw.query("SHOW CREATE k")[0][0].startswith(create)


@pytest.mark.parametrize(("made_in", "run_in"), [("Asia/Tokyo", "UTC"), ("UTC", "Asia/Tokyo"), ("-9", "UTC")])
def test_the_text_of_show_create_makes_the_same_view_in_any_time_zone(raw, made_in, run_in):
    raw.query("CREATE TABLE t (at TIMESTAMPTZ); INSERT INTO t VALUES ('2026-01-01 20:00+00')")
    raw.query(f"SET TIME ZONE '{made_in}'; CREATE MATERIALIZED VIEW v AS SELECT at::timestamp FROM t")
    raw.query(f"SET TIME ZONE '{run_in}'")
    rows, [[script]] = raw.query("TABLE v"), raw.query("SHOW CREATE v")
    raw.query(f"DROP MATERIALIZED VIEW v; {script}")
    assert raw.query("TABLE v") == rows
