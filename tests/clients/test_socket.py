"""Signing in over HTTP, and the WebSocket."""

import json
import ssl
from collections import defaultdict
from contextlib import closing

import pytest
import websocket

from support.programs import Server
from web import CSV, LINES, Http, refusal


def sign_in(server, tls=None, **credentials):
    return Http(server, tls=tls).ask("POST", "/v1/session", json.dumps(credentials))


def signed_in(server, **credentials):
    web = Http(server)
    web.token = sign_in(server, **credentials)[1]["token"]
    web.headers = {"Authorization": f"Bearer {web.token}"}
    return web


class Socket:
    def __init__(self, server, token=None, scheme="ws", **options):
        self.socket = websocket.create_connection(
            f"{scheme}://localhost:{server.http_port}/v1/socket",
            60,
            http_no_proxy=["localhost"],
            skip_utf8_validation=True,
            **options,
        )
        self.unread = defaultdict(list)  # by id
        if token:
            self.send("hello", token=token)

    def send(self, kind, **members):
        self.socket.send(json.dumps({"type": kind, **members}))

    def next(self, run=None, *, skips_alive=True):
        while not self.unread[run]:
            message = json.loads(self.socket.recv())
            if message["type"] != "alive" or not skips_alive:
                self.unread[message.pop("id", None)].append(message)
        return self.unread[run].pop(0)

    def rest(self, run):
        messages = [self.next(run)]
        while messages[-1]["type"] not in ("end", "error"):
            messages.append(self.next(run))
        return messages

    def run(self, sql, **members):
        self.send("run", id=0, sql=sql, **members)
        return self.rest(0)

    def closing_error(self):
        while (message := self.next())["type"] != "error":
            pass
        assert self.socket.recv_frame().opcode == websocket.ABNF.OPCODE_CLOSE
        return message["error"]

    def close(self):
        self.socket.shutdown()


def kinds(messages):
    return [message["type"] for message in messages]


def rows_of(messages):
    return [row for message in messages for row in message.get("rows", [])]


@pytest.fixture
def web(server):
    return signed_in(server)


@pytest.fixture
def socket(server, web):
    with closing(Socket(server, web.token)) as opened:
        assert opened.next() == {"type": "ready", "user": "weir", "is_superuser": True, "has_password": False}
        yield opened


@pytest.fixture(scope="module")
def guarded():
    with Server(password="first") as running:
        yield running


def test_a_page_signs_in_and_out_and_is_never_prompted(guarded):
    assert Http(guarded).ask("GET", "/")[0] == 200
    for credentials in ({}, {"password": "wrong"}, {"user": "nobody", "password": "first"}):
        answer = Http(guarded).open("POST", "/v1/session", json.dumps(credentials))
        assert (answer.status, answer.getheader("WWW-Authenticate")) == (401, 'Bearer realm="Weir"')
    web = signed_in(guarded, password="first")
    assert web.ask("GET", "/v1/session") == (
        200,
        {"user": "weir", "is_superuser": True, "has_password": True},
    )
    assert web.rows("SELECT current_user") == [["weir"]]
    assert web.ask("DELETE", "/v1/session") == (200, {})
    answer = web.open("GET", "/metrics")
    assert (answer.status, answer.getheader("WWW-Authenticate")) == (401, 'Bearer realm="Weir"')
    assert Http(guarded).open("GET", "/metrics").getheader("WWW-Authenticate").startswith("Basic")


def test_a_bad_sign_in_is_refused(guarded):
    Http(guarded, "weir:first").rows("CREATE ROLE barred PASSWORD 'p'")
    assert refusal(sign_in(guarded, user="barred", password="p")) == (403, "28000")
    assert refusal(sign_in(guarded, password=1)) == (400, "22023")
    assert refusal(sign_in(guarded, password="x" * 100_000)) == (413, "54000")
    foreign = Http(guarded).ask("POST", "/v1/session", '{"password": "first"}', Origin="http://other.example")
    assert refusal(foreign) == (403, "42501")


@pytest.mark.parametrize(
    "change",
    [
        "ALTER ROLE guest PASSWORD 'new'",
        "ALTER ROLE guest NOLOGIN",
        "DROP ROLE guest; CREATE ROLE guest LOGIN PASSWORD 'p'",
    ],
)
def test_a_change_to_its_role_ends_a_sign_in_and_its_sockets(guarded, change):
    admin = Http(guarded, "weir:first")
    admin.rows("DROP ROLE IF EXISTS guest; CREATE ROLE guest LOGIN PASSWORD 'p'")
    guest = signed_in(guarded, user="guest", password="p")
    with closing(Socket(guarded, guest.token)) as socket:
        assert socket.run("CHECKPOINT")[-1]["error"]["code"] == "42501"
        admin.rows(change)
        socket.send("run", id=1, sql="SELECT 1")
        assert socket.closing_error()["code"] == "28P01" and not socket.unread[1]
    assert refusal(guest.query("SELECT 1")) == (401, "28P01")


def test_the_first_password_ends_every_sign_in_that_had_none(server, raw):
    raw.query("CREATE ROLE guest LOGIN")
    pages = [signed_in(server, user=user) for user in ("weir", "guest", "unknown")]
    raw.query("ALTER ROLE weir PASSWORD 'p'")
    assert [refusal(page.query("SELECT 1")) for page in pages] == [(401, "28P01")] * 3


def test_a_stop_and_a_restart_are_explained(server, web, socket):
    server.process.terminate()
    assert socket.closing_error()["code"] == "57P01"
    server.stop()
    server.start()
    status, answer = Http(server).ask("GET", "/v1/session", **web.headers)
    assert status == 401 and "restarted" in answer["error"]["message"]


def test_a_script_says_what_took_effect_before_it_failed(socket):
    sql = (
        "CREATE TABLE t (n INT); INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2); TABLE t; TABLE u"
    )
    messages = socket.run(sql)
    assert [(m["tag"], m["in_transaction"]) for m in messages if m["type"] == "complete"] == [
        ("CREATE TABLE", False),
        ("INSERT 0 1", False),
        ("BEGIN", True),
        ("INSERT 0 1", True),
        ("SELECT 2", True),
    ]
    assert (messages[-1]["error"]["code"], messages[-1]["error"]["position"]) == ("42P01", len(sql))
    assert socket.run("SELECT n + $1 AS m FROM t", params=[41])[:2] == [
        {"type": "columns", "columns": [{"name": "m", "type": "integer"}]},
        {"type": "rows", "rows": [[42]]},
    ]
    assert kinds(socket.run("DROP TABLE IF EXISTS u")) == ["notice", "complete", "end"]
    for sql, code in [
        ("BEGIN; TRUNCATE t", "25001"),
        ("COPY t FROM STDIN", "0A000"),
        ("TRUNCATE t; SELEC", "42601"),
    ]:
        assert socket.run(sql)[-1]["error"]["code"] == code
    assert rows_of(socket.run("TABLE t")) == [[1]]


def test_subscriptions_share_the_socket_and_resume_from_their_position(socket):
    socket.run(
        "CREATE STREAM s (n INT); INSERT INTO s VALUES (1);CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM s"
    )
    socket.send("run", id=1, sql="SUBSCRIBE s")
    socket.send("run", id=2, sql="SUBSCRIBE v")
    assert [socket.next(1), socket.next(1)][1] == {"type": "position", "position": 1}
    assert kinds([socket.next(2) for _ in range(3)]) == ["columns", "rows", "position"]
    socket.send("cancel", id=1)
    assert socket.next(1)["error"]["code"] == "57014"
    socket.run("INSERT INTO s VALUES (2)")
    assert [row[2:] for row in socket.next(2)["rows"]] == [[-1, 1], [1, 3]]
    assert [row[3] for row in rows_of(socket.run("SUBSCRIBE s AFTER 1 UNTIL NOW"))] == [2]


def test_a_run_with_no_credit_waits_and_holds_up_no_other(socket):
    sql = "SELECT n, repeat('x', 1000) FROM generate_series(1, 3000) g(n)"
    for run in (1, 2):
        socket.send("run", id=run, sql=sql, credit=1)
    taken = [socket.next(1), socket.next(1)]
    assert len(rows_of(socket.run(sql))) == 3000
    assert kinds(taken) == kinds(socket.unread[2]) == ["columns", "rows"] and not socket.unread[1]
    socket.send("cancel", id=2)
    assert socket.rest(2)[-1]["error"]["code"] == "57014"
    while taken[-1]["type"] == "rows":
        socket.send("credit", id=1, credit=1)
        taken.append(socket.next(1))
    assert [row[0] for row in rows_of(taken)] == list(range(1, 3001))


def test_a_socket_has_a_limit_of_runs_and_closing_it_ends_them(web, socket):
    web.rows("CREATE STREAM s (n INT)")
    for run in range(65):
        socket.send("run", id=run, sql="SUBSCRIBE s")
    assert socket.next(64)["error"]["code"] == "53300"
    assert web.rows("SELECT count(*) FROM weir.sessions") == [[65]]
    socket.close()
    assert any(web.rows("SELECT count(*) FROM weir.sessions") == [[1]] for _ in range(1000))


def test_a_post_writes_all_its_rows_or_none(socket):
    socket.run("""CREATE STREAM "public.s" (n INT, word TEXT DEFAULT 'none')""")

    def post(content_type, body, parameters=()):
        socket.send(
            "post", id=1, name="public.s", content_type=content_type, body=body, parameters=parameters
        )
        return socket.rest(1)

    assert post(CSV, "1\n" * 200_000, [["column", "n"], ["header", "false"]]) == [
        {"type": "complete", "tag": "COPY 200000", "in_transaction": False},
        {"type": "end"},
    ]
    assert "line 2" in post(LINES, '{"n": 1}\n{"n": "x"}')[0]["error"]["message"]
    assert post("text/html", "")[0]["error"]["code"] == "0A000"
    assert post(CSV, "", ["column"])[0]["error"]["code"] == "22023"
    assert rows_of(socket.run('SELECT count(*), max(word) FROM "public.s"')) == [[200_000, "none"]]


def test_an_idle_socket_shows_that_the_server_is_alive(socket):
    socket.socket.ping("there?")
    assert socket.socket.recv_frame().data == b"there?"
    socket.send("ping")
    assert [socket.next(), socket.next(skips_alive=False)] == [{"type": "pong"}, {"type": "alive"}]


@pytest.mark.parametrize(
    ("says_hello", "text", "code"),
    [
        (False, '{"type": "run", "id": 1, "sql": "SELECT 1"}', "08P01"),
        (False, '{"type": "hello", "token": "guess"}', "28P01"),
        (False, " " * 100_000, "54000"),
        (True, "nonsense", "22P02"),
        (True, '{"type": "other"}', "08P01"),
        (True, '{"type": "run", "id": -1}', "22023"),
    ],
    ids=range(6),
)
def test_a_bad_message_closes_the_socket_with_the_reason(guarded, says_hello, text, code):
    token = signed_in(guarded, password="first").token if says_hello else None
    with closing(Socket(guarded, token)) as socket:
        socket.socket.send(text)
        assert socket.closing_error()["code"] == code


def test_only_the_servers_own_pages_open_a_socket(guarded):
    with pytest.raises(websocket.WebSocketBadStatusException, match="403"):
        Socket(guarded, origin="http://other.example")
    assert refusal(Http(guarded).ask("GET", "/v1/socket")) == (426, "08P01")


def test_a_socket_works_over_tls_and_acknowledges_only_what_is_durable(certificate, tmp_path):
    flags = "--tls-cert", str(certificate), "--tls-key", str(certificate.with_name("key"))
    with Server(*flags, data=tmp_path) as server:
        token = sign_in(server, tls=ssl.create_default_context(cafile=certificate))[1]["token"]
        with closing(Socket(server, token, "wss", sslopt={"ca_certs": str(certificate)})) as socket:
            assert kinds(socket.run("CREATE TABLE t (n INT); INSERT INTO t VALUES (1)"))[-1] == "end"
            server.restart()
        assert Http(server).rows("TABLE t") == [[1]]
