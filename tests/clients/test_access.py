"""Passwords, TLS and roles, with real clients."""

import asyncio
import base64
import hashlib
import hmac
import os
import socket
import ssl
import struct
import subprocess
from pathlib import Path

import asyncpg
import psycopg
import psycopg2
import pytest

from support.programs import BIN, Server
from support.wire import SqlError, frame, startup_packet
from web import Http, refusal

PASSWORD = "pässword ﬁve"  # SASLprep changes its ligature
DRIVER = "/usr/share/java/postgresql.jar"
TLS_REQUEST = frame(b"", struct.pack("!I", 80877103))


def tls_flags(certificate):
    return "--tls-cert", str(certificate), "--tls-key", str(certificate.with_name("key"))


@pytest.fixture(scope="module")
def guarded(certificate):
    with Server(*tls_flags(certificate), password=PASSWORD) as running:
        yield running


def libpq_settings(port, certificate, user="weir"):
    tls = (
        f"sslmode=verify-full sslrootcert={certificate} channel_binding=require"
        if certificate
        else "sslmode=disable"
    )
    return f"host=localhost hostaddr=127.0.0.1 port={port} user={user} {tls}"


def output_of(command, password):
    environment = os.environ | {"PGPASSWORD": password, "LC_ALL": "C.UTF-8"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    if result.returncode:
        raise ConnectionError(result.stderr)
    return result.stdout.split()[-1]


def by_psql(port, password, certificate):
    return output_of(
        ["psql", "-XAtw", libpq_settings(port, certificate), "-c", "SELECT current_user"], password
    )


def by_shell(port, password, certificate):
    tls = f"verify-full&sslrootcert={certificate}" if certificate else "disable"
    url = f"postgres://weir@localhost:{port}/weir?hostaddr=127.0.0.1&sslmode={tls}"
    return output_of([BIN / "weir", url, "--format", "csv", "-c", "SELECT current_user"], password)


def by_psycopg(port, password, certificate, user="weir"):
    with psycopg.connect(libpq_settings(port, certificate, user), password=password) as connection:
        return connection.execute("SELECT current_user").fetchone()[0]


def by_psycopg2(port, password, certificate):
    with psycopg2.connect(libpq_settings(port, certificate), password=password).cursor() as cursor:
        cursor.execute("SELECT current_user")
        return cursor.fetchone()[0]


def by_asyncpg(port, password, certificate):
    async def ask():
        tls = ssl.create_default_context(cafile=certificate) if certificate else False
        connection = await asyncpg.connect(
            host="localhost", port=port, user="weir", password=password, ssl=tls
        )
        user = await connection.fetchval("SELECT current_user")
        await connection.close()
        return user

    return asyncio.run(ask())


def by_jdbc(port, password, certificate):
    tls = f"verify-full&sslrootcert={certificate}" if certificate else "disable"
    url = f"jdbc:postgresql://localhost:{port}/weir?sslmode={tls}"
    return output_of(["java", "-cp", DRIVER, Path(__file__).with_name("JdbcLogin.java"), url], password)


@pytest.mark.parametrize("client", [by_psql, by_shell, by_psycopg, by_psycopg2, by_asyncpg, by_jdbc])
def test_a_client_gets_in_with_the_right_password_only(guarded, certificate, client):
    assert client(guarded.port, PASSWORD, None) == "weir"
    assert client(guarded.port, PASSWORD, certificate) == "weir"
    with pytest.raises(Exception, match="password authentication failed"):
        client(guarded.port, "wrong", certificate)


def test_an_unknown_role_is_refused_like_a_wrong_password(guarded):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        by_psycopg(guarded.port, PASSWORD, None, user="nobody")


def test_large_results_copy_and_cancel_work_over_tls(guarded, certificate):
    with psycopg.connect(
        libpq_settings(guarded.port, certificate), password=PASSWORD, autocommit=True
    ) as connection:
        connection.execute("CREATE TABLE wide (word TEXT)")
        with connection.cursor().copy("COPY wide FROM STDIN") as copy:
            copy.write(("w" * 999 + "\n") * 3000)
        assert len(connection.execute("TABLE wide").fetchall()) == 3000
        changes = connection.cursor().stream("SUBSCRIBE wide")
        next(changes)
        connection.cancel()
        with pytest.raises(psycopg.errors.QueryCanceled):
            list(changes)


def test_bytes_behind_a_request_for_tls_are_refused(guarded):
    with socket.create_connection(("127.0.0.1", guarded.port), 60) as client:
        client.sendall(TLS_REQUEST + b"unencrypted")
        assert b"unencrypted data" in client.makefile("rb").read()


def test_a_client_may_begin_with_tls_if_it_names_the_protocol(guarded, certificate):
    def first_answer(protocols):
        context = ssl.create_default_context(cafile=certificate)
        context.set_alpn_protocols(protocols)
        raw = socket.create_connection(("127.0.0.1", guarded.port), 60)
        with context.wrap_socket(raw, server_hostname="localhost") as secure:
            secure.sendall(startup_packet())
            return secure.selected_alpn_protocol(), secure.recv(4096)

    protocol, answer = first_answer(["h2", "postgresql"])
    assert protocol == "postgresql" and b"SCRAM-SHA-256-PLUS" in answer
    assert b"ALPN" in first_answer([])[1]
    with pytest.raises(ssl.SSLError, match="(?i)no.application.protocol|1120"):
        first_answer(["http/1.1"])


@pytest.mark.parametrize(
    "password",
    [
        "zero\u200bwidth",  # it becomes a space
        "\U0001f468\u200d\U0001f469\u200d\U0001f467",  # Unicode 3.2 has no such emoji, so nothing is changed
        "soft\u00adhyphen \u2168\u00a0e\u0301",
        "\u00ad",  # nothing would be left
        "\ufb01\u0007",
        "\ufb01\u200e",
        "\u0627\u00a01",  # right-to-left text must end in such a letter
        "\u0627\u00a01\u0628",
        "\u0340\ufb01",  # prohibited only before it is normalised
        "\u1d2c",  # assigned after Unicode 3.2, and normalised to a letter that was not
        "\u1680\u3164",
    ],
    ids=ascii,
)
def test_any_password_that_can_be_set_logs_in(guarded, password):
    Http(guarded, f"weir:{PASSWORD}").rows(
        f"DROP ROLE IF EXISTS odd; CREATE ROLE odd LOGIN PASSWORD '{password}'"
    )
    assert by_psycopg(guarded.port, password, None, user="odd") == "odd"
    assert Http(guarded, f"odd:{password}").rows("SELECT current_user") == [["odd"]]


def verifier(password, iterations, claimed=None):
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), b"salt", iterations)
    stored, server_key = (
        hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest(),
        hmac.digest(salted, b"Server Key", "sha256"),
    )
    salt, stored, server_key = (base64.b64encode(part).decode() for part in (b"salt", stored, server_key))
    return f"SCRAM-SHA-256${claimed or iterations}:{salt}${stored}:{server_key}"


def test_the_work_of_hashing_a_password_is_bounded(server, raw):
    for iterations in (100_001, 8_000_000, 10**20):
        with pytest.raises(SqlError, match="22023.*iterations"):
            raw.query(f"CREATE ROLE slow LOGIN PASSWORD '{verifier('p', 1, iterations)}'")
    with pytest.raises(SqlError, match="54000"):
        raw.query(f"CREATE ROLE slow LOGIN PASSWORD '{'x' * 5000}'")
    raw.query(f"CREATE ROLE slow LOGIN PASSWORD '{verifier('p', 100_000)}'")
    assert Http(server, "slow:p").rows("SELECT current_user") == [["slow"]]


def test_passwords_are_not_hashed_on_the_thread_that_serves_clients(server, raw):
    def processor_ticks():
        """Of the main thread, and of all."""
        folder = Path(f"/proc/{server.process.pid}")
        stats = [
            path.read_text().split() for path in (folder / f"task/{server.process.pid}/stat", folder / "stat")
        ]
        return [int(stat[13]) + int(stat[14]) for stat in stats]

    raw.query(f"CREATE ROLE slow LOGIN PASSWORD '{verifier('p', 100_000)}'")
    before = processor_ticks()
    for _ in range(15):
        assert refusal(Http(server, "slow:wrong").query("SELECT 1")) == (401, "28P01")
    main, total = (after - start for after, start in zip(processor_ticks(), before, strict=True))
    assert main < total / 2


def test_a_session_under_an_unknown_name_ends_when_a_password_is_set(server, raw):
    raw.query("CREATE STREAM s (n INT)")
    with (
        server.connect(user="idle") as idle,
        server.connect(user="reader") as reader,
        server.connect(user="setter") as setter,
    ):
        reader.send(b"Q", b"SUBSCRIBE s\0")
        reader.receive_until(b"T")
        events = Http(server, "watcher:").open("GET", "/v1/subscribe/s")
        setter.query("ALTER ROLE weir PASSWORD 'p'")
        for connection in (idle, reader, setter):
            with pytest.raises(ConnectionError, match="28000.*a password has been set"):
                connection.receive()
        assert b"28000" in events.read()
    assert raw.query("SELECT user_name FROM weir.sessions") == [["weir"]]


def test_tls_can_be_required(certificate):
    with Server(*tls_flags(certificate), "--require-tls", password=PASSWORD) as server:
        assert by_psycopg(server.port, PASSWORD, certificate) == "weir"
        with pytest.raises(psycopg.OperationalError, match="only connections with TLS"):
            by_psycopg(server.port, PASSWORD, None)


def test_passwords_are_kept_as_verifiers_only(tmp_path):
    with (
        Server(data=tmp_path, password="first secret") as server,
        psycopg.connect(server.url, password="first secret", autocommit=True) as admin,
        psycopg.connect(server.url, password="first secret", autocommit=True) as watcher,
    ):
        admin.execute(
            "CREATE ROLE reader LOGIN PASSWORD 'second secret'; CREATE ROLE barred PASSWORD 'third secret'"
        )
        assert "secret" not in str(watcher.execute("TABLE weir.sessions").fetchall())
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.iterdir())
    with Server(data=tmp_path) as server:
        assert by_psycopg(server.port, "first secret", None) == "weir"
        assert by_psycopg(server.port, "second secret", None, user="reader") == "reader"
        with pytest.raises(psycopg.OperationalError, match="not permitted to log in"):
            by_psycopg(server.port, "third secret", None, user="barred")
        with pytest.raises(psycopg.OperationalError, match="password"):
            by_psycopg(server.port, "", None)


SCHEMA = """CREATE ROLE guest LOGIN; CREATE STREAM s (ts BIGINT, WATERMARK FOR ts AS ts);
            CREATE TABLE t (x INT PRIMARY KEY); CREATE VIEW plain AS TABLE t;
            CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s"""


@pytest.fixture
def guest(server, raw):
    raw.query(SCHEMA)
    with server.connect(user="guest") as connection:
        yield connection


def assert_denied(connection, sql):
    with pytest.raises(SqlError, match="42501"):
        connection.query(sql)


@pytest.mark.parametrize(
    ("grant", "allowed", "refused"),
    [
        ("SELECT ON s", "SELECT * FROM s", "INSERT INTO s VALUES (1)"),
        ("SELECT ON v", "SUBSCRIBE v UNTIL NOW", "SUBSCRIBE (SELECT * FROM s) UNTIL NOW"),
        ("SELECT ON plain", "COPY plain TO STDOUT", "SELECT (SELECT max(x) FROM t)"),
        ("SELECT ON STREAM s", "CREATE MATERIALIZED VIEW own AS TABLE s", "EXPLAIN v"),
        ("SELECT ON weir.rejected", "TABLE weir.rejected", "DESCRIBE t"),
        ("INSERT ON s", "ADVANCE STREAM s TO 5", "SUBSCRIBE s UNTIL NOW"),
        ("INSERT ON t", "COPY t FROM STDIN", "INSERT INTO t VALUES (1) RETURNING x"),
        (
            "SELECT, INSERT ON t",
            "INSERT INTO t VALUES (1)",
            "INSERT INTO t VALUES (1) ON CONFLICT (x) DO UPDATE SET x = 2",
        ),
        ("SELECT, UPDATE ON t", "UPDATE t SET x = 1", "DELETE FROM t"),
        ("SELECT, DELETE ON t", "DELETE FROM t", "TRUNCATE t"),
        ("TRUNCATE ON t", "TRUNCATE t", "UPDATE t SET x = 1"),
        ("ALL ON t", "DELETE FROM t", "DROP TABLE t CASCADE"),
    ],
)
def test_a_grant_allows_just_what_it_says_until_it_is_revoked(raw, guest, grant, allowed, refused):
    assert_denied(guest, allowed)
    raw.query(f"GRANT {grant} TO guest")
    guest.query(allowed)
    assert_denied(guest, refused)
    raw.query(f"DROP MATERIALIZED VIEW IF EXISTS own; REVOKE {grant} FROM guest")
    assert_denied(guest, allowed)


def test_some_things_are_for_owners_and_superusers(raw, guest):
    raw.query("GRANT ALL ON s, t, v TO public")
    for sql in (
        "ALTER SYSTEM SET batch_rows = 1",
        "CHECKPOINT",
        "BACKUP TO 'copy'",
        "CREATE ROLE other",
        "ALTER ROLE guest SUPERUSER",
        "ALTER ROLE weir PASSWORD 'mine'",
        "DROP ROLE guest",
        "CREATE STREAM g (n INT) WITH (connector = 'datagen')",
        "COPY t FROM 'file.csv'",
        "GRANT SELECT ON t TO guest",
        "ALTER STREAM s SET (retention = '0')",
        "PAUSE v",
        "CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT count(ts) FROM s",
    ):
        assert_denied(guest, sql)
    guest.query("CREATE TABLE own (x INT); ALTER TABLE own ADD y INT; GRANT SELECT ON own TO public")
    with pytest.raises(SqlError, match="2BP01"):
        raw.query("DROP ROLE guest")


def test_a_session_does_not_outlive_its_role(raw, guest):
    raw.query("DROP ROLE guest; CREATE ROLE guest SUPERUSER")
    with pytest.raises(SqlError, match="28000"):
        guest.query("TABLE t")
    with pytest.raises(SqlError, match="42939"):
        raw.query("CREATE ROLE public")


def test_system_tables_show_a_role_its_own_business(raw, guest):
    raw.query("GRANT INSERT ON s TO guest")
    assert guest.query("SELECT name FROM weir.streams") == [["s"]]
    assert (
        guest.query("SELECT user_name FROM weir.sessions")
        == guest.query("SELECT name FROM weir.roles")
        == [["guest"]]
    )
    assert guest.query("TABLE weir.grants") == [["s", "guest", "insert"]]
    assert (
        guest.query("TABLE weir.queries")
        == guest.query("TABLE weir.operators")
        == guest.query("SHOW TABLES")
        == []
    )
    raw.query("GRANT SELECT ON weir.queries TO guest")
    assert guest.query("SELECT name FROM weir.queries") == [["v"]]


def test_revoke_ends_a_subscription_and_reaches_through_the_roles_own_views(raw, guest):
    raw.query("GRANT SELECT ON s TO guest")
    guest.query("CREATE STREAM copy AS TABLE s")
    guest.send(b"Q", b"COPY (SUBSCRIBE copy) TO STDOUT\0")
    guest.receive_until(b"H")
    raw.query("REVOKE SELECT ON s FROM guest; INSERT INTO s VALUES (1)")
    kind, body = guest.receive()
    assert (kind, SqlError(body).code) == (b"E", "42501")


def test_grants_and_owners_survive_a_crash_and_a_replacement(tmp_path):
    with Server(data=tmp_path) as server:
        with server.connect() as admin:
            admin.query(
                f"{SCHEMA}; GRANT SELECT ON v, weir.rejected TO guest; CHECKPOINT; GRANT INSERT ON s TO guest"
            )
            admin.query("CREATE OR REPLACE MATERIALIZED VIEW v AS SELECT count(ts) FROM s")
        server.restart()
        with server.connect(user="guest") as guest:
            assert guest.query("INSERT INTO s VALUES (1); TABLE weir.rejected; TABLE v") == [["1"]]
            assert_denied(guest, "TABLE s")


def test_connections_and_handshakes_have_limits():
    with Server("--set=max_connections=1", "--set=handshake_timeout=500 ms") as server, server.connect():
        with pytest.raises(ConnectionError, match="53300.*max_connections"):
            server.connect()
        with socket.create_connection(("127.0.0.1", server.port), 30) as silent:
            assert silent.recv(1) == b""
