import pytest

from helpers import Receiver
from support.services import POSTGRES_PASSWORD
from support.wire import SqlError

SECRET = "hush-7f3a9c"


def everything_shown(weir, tmp_path, *names):
    said = [weir(f"SHOW CREATE {name}") for name in names]
    said += [
        weir(f"SELECT * FROM weir.{table}") for table in ("connectors", "queries", "rejected", "sessions")
    ]
    stored = b"".join(file.read_bytes() for file in (tmp_path / "data").iterdir())
    return f"{said} {weir.server.log()} {stored}"


def test_a_secret_is_used_and_never_shown_or_stored(start, monkeypatch, tmp_path, postgres, database):
    database("CREATE TABLE t (n INT)")
    with Receiver(lambda body: (400, {})) as receiver:
        monkeypatch.setenv("HEADERS", f"Authorization: Bearer {SECRET}")
        monkeypatch.setenv("HOOK", f"{receiver.url}?token={SECRET}")
        monkeypatch.setenv("DATABASE", postgres.url)
        monkeypatch.setenv("FILE", f"{SECRET}.csv")
        weir = start()
        (weir.files / f"{SECRET}.csv").write_text("n\nbad\n1\n")
        weir("CREATE STREAM f (n INT) WITH (connector = 'file', path = env('FILE'), on_error = 'ignore')")
        weir("CREATE STREAM g (n INT) WITH (connector = 'file', path = env('FILE'), follow = true)")
        weir("CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM f; CREATE STREAM s (n INT)")
        weir(
            "CREATE SINK p WITH (connector = 'postgres', url = env('DATABASE'), table ="
            " 't') AS SELECT * FROM s"
        )
        weir("CREATE SINK w WITH (connector = 'webhook', url = env('HOOK')) AS SELECT * FROM s")
        weir("ALTER SINK w SET (headers = env('HEADERS'))")
        weir.restart()
        weir("INSERT INTO s VALUES (1)")
        weir.awaits("SELECT count(DISTINCT object) FROM weir.rejected", "3")
        weir.awaits_delivery("p")
    assert receiver.requests[0]["headers"]["Authorization"] == f"Bearer {SECRET}"
    assert database("SELECT * FROM t") == [(1,)]
    weir("CHECKPOINT")
    shown = everything_shown(weir, tmp_path, *"fgpw")
    assert "env('HEADERS')" in weir("SHOW CREATE w")[0][0] and "you sent ***" in shown
    assert SECRET not in shown and POSTGRES_PASSWORD not in shown


@pytest.mark.parametrize(
    ("value", "options"),
    [
        (f"postgres://me:{SECRET}%zz@127.0.0.1/db", "connector = 'postgres', table = 't', url = env('X')"),
        (f"gopher://{SECRET}", "connector = 'webhook', url = env('X')"),
        (f"absent/{SECRET}", "connector = 'file', path = env('X')"),
        (SECRET, "connector = 'file', path = 'out', format = env('X')"),
        (
            SECRET,
            "connector = 'kafka', brokers = '127.0.0.1:1', topic = 't', kafka.security.protocol = env('X')",
        ),
    ],
)
def test_an_error_does_not_quote_a_secret(start, monkeypatch, value, options):
    monkeypatch.setenv("X", value)
    weir = start()
    with pytest.raises(SqlError) as raised:
        weir(f"CREATE STREAM s (n INT); CREATE SINK k WITH ({options}) AS SELECT * FROM s")
    assert SECRET not in str(raised.value.fields)


def test_env_is_for_a_superusers_connectors_alone(start, monkeypatch):
    monkeypatch.setenv("X", SECRET)
    weir = start()
    for sql in [
        "COPY (SELECT NULL::TEXT) TO STDOUT WITH (NULL env('X'))",
        "CREATE STREAM s (n INT) WITH (retention = env('X'))",
        "CREATE STREAM s (n INT) WITH (connector = 'file', path = env('NOT_SET_ANYWHERE'))",
    ]:
        with pytest.raises(SqlError, match="22023"):
            weir(sql)
    weir("CREATE ROLE guest LOGIN")
    with weir.server.connect(user="guest") as guest, pytest.raises(SqlError, match="42501"):
        guest.query("CREATE STREAM s (n INT) WITH (connector = 'file', path = env('X'))")


def test_a_server_starts_without_a_secret_and_says_what_is_missing(start, monkeypatch):
    with Receiver() as receiver:
        monkeypatch.setenv("HOOK", receiver.url)
        weir = start()
        weir(
            "CREATE STREAM s (n INT); CREATE SINK k"
            " WITH (connector = 'webhook', url = env('HOOK')) AS SELECT * FROM s"
        )
        with weir.killed():
            monkeypatch.delenv("HOOK")
        weir("INSERT INTO s VALUES (1)")
        assert '"HOOK"' in weir.awaits_status("k", "retrying")
        with weir.killed():
            monkeypatch.setenv("HOOK", receiver.url)
        weir.awaits_delivery("k")
    assert receiver.taken() == [{"n": 1}]
