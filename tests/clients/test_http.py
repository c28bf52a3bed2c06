import gzip
import json
import re
import select
import socket
import ssl
import subprocess
import time
from contextlib import closing, contextmanager
from email.utils import parsedate_to_datetime
from urllib.parse import quote

import pytest

from support.programs import ROOT, Server
from web import ARRAY, CSV, LINES, Http, refusal


@contextmanager
def subscribed(server, path, **headers):
    """Gives a function that reads the next event, skipping those with no data unless told otherwise."""
    with closing(Http(server).open("GET", f"/v1/subscribe/{path}", **headers)) as response:
        assert (response.status, response.getheader("Content-Type")) == (200, "text/event-stream")

        def next_event(*, with_data=True):
            lines = [line.decode().rstrip("\n") for line in iter(response.readline, b"\n")]
            fields = dict(line.split(": ", 1) if line != ":" else ("comment", "") for line in lines)
            if "data" not in fields:
                return next_event() if with_data else fields
            return fields | {"data": json.loads(fields["data"])}

        yield next_event


@pytest.fixture(scope="module")
def shared_server():
    """For tests that change nothing. It has an empty stream."""
    with Server() as running:
        Http(running).rows("CREATE STREAM empty (n INT)")
        yield running


@pytest.fixture
def web(server):
    return Http(server)


def test_a_query_gives_typed_columns_rows_and_notices(web):
    sql = """DROP TABLE IF EXISTS t; SELECT 1 AS n, 'a"b' AS s, NULL::INT AS nothing, true AS yes,
             'NaN'::FLOAT8 AS x, '{"a": [1]}'::JSONB AS j, DATE '2020-01-02' AS d"""
    status, answer = web.query(sql)
    assert (status, answer["tag"]) == (200, "SELECT 1")
    assert answer["columns"][:2] == [{"name": "n", "type": "integer"}, {"name": "s", "type": "text"}]
    assert answer["rows"] == [[1, 'a"b', None, True, "NaN", {"a": [1]}, "2020-01-02"]]
    assert ["does not exist" in notice["message"] for notice in answer["notices"]] == [True]


def test_a_name_in_a_path_may_have_a_schema(web):
    web.rows('CREATE SCHEMA a; CREATE STREAM a.s (n INT); CREATE STREAM "b.s" (n INT)')
    for n, name in enumerate(["a.s", "b.s"]):
        assert web.ask("POST", f"/v1/streams/{name}", f'{{"n": {n}}}', **{"Content-Type": LINES}) == (
            200,
            {"rows": 1},
        )
    assert web.rows('SELECT * FROM a.s, (SELECT * FROM "b.s") b') == [[0, 1]]


def test_parameters_stay_values(web):
    text = "'; DROP TABLE t; --"
    assert web.rows("SELECT $1 + 1, $2::TEXT, $3::JSONB, $4::INT", 2**30, text, {"a": 1}, None) == [
        [2**30 + 1, text, {"a": 1}, None]
    ]


def test_an_error_has_its_code_hint_and_position(web):
    web.rows("CREATE TABLE totals (n INT)")
    status, answer = web.query("SELECT 'é' FROM total")
    assert (status, answer["error"]["code"], answer["error"]["position"]) == (404, "42P01", 17)
    assert "totals" in answer["error"]["hint"]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        ("SELECT 1", "22P02"),
        (b'{"sql": "\xff"}', "22021"),
        ("[]", "22023"),
        ('{"sql": "SELECT $1", "params": [1, 2]}', "22023"),
        ('{"sql": "INSERT INTO t VALUES (1); SELECT 1 / 0"}', "22012"),
        ('{"sql": "INSERT INTO t VALUES (1); SUBSCRIBE t"}', "0A000"),
        ('{"sql": "COPY t FROM STDIN"}', "0A000"),
        ('{"sql": "BEGIN; INSERT INTO t VALUES (1)"}', "25001"),
    ],
)
def test_a_bad_query_changes_nothing(web, body, code):
    web.rows("CREATE TABLE t (n INT)")
    assert refusal(web.ask("POST", "/v1/query", body)) == (400, code)
    assert web.rows("SELECT * FROM t") == []


@pytest.mark.parametrize(
    ("path", "kind", "body"),
    [
        ("s", LINES, '{"n": 1, "word": "a}\\"b"}\r\n\n{"N": 2}'),
        (
            "s",
            ARRAY + "; charset=utf-8",
            '[\n {"n": 1,\n  "word": "a}\\"b", "x": {"y": []}},\n {"n": 2}\n]\n',
        ),
        ("s", ARRAY, '{"n": 1, "word": "a}\\"b"} {"n": 2}'),
        ("public.s", CSV, '\ufeffWord,n\r\n"a}""b",1\r\n,2\r\n'),
        ("s?delimiter=%3B&header=false", CSV, '1;"a}""b"\n2;'),
    ],
)
def test_rows_are_taken_in_each_format_however_they_are_cut(web, path, kind, body):
    web.rows("CREATE STREAM s (n INT, word TEXT)")
    assert web.post(path, kind, body) == (200, {"rows": 2})
    assert web.post(path, kind, (bytes([byte]) for byte in body.encode())) == (200, {"rows": 2})
    assert web.rows("SELECT * FROM s") == [[1, 'a}"b'], [2, None]] * 2


@pytest.mark.parametrize(
    ("path", "kind", "body", "status", "cause"),
    [
        (
            "s",
            LINES,
            '{"n": 1}\n' * 50_000 + '{"n": "x"}\n' + '{"n": 1}\n' * 500_000,
            400,
            'line 50001, column "n"',
        ),
        ("s", ARRAY, '[{"n": 1}, {"n": 2}', 400, "ends before"),
        ("s", ARRAY, '[{"n": 1} {"n": 2}]', 400, "follows 1"),
        ("s", ARRAY, '[{"n": 1},]', 400, "follows 1"),
        ("s", ARRAY, "[1]", 400, "array of objects"),
        ("s", ARRAY, "", 400, "ends before"),
        ("s", CSV, "m\n1", 400, "header"),
        ("s?on_error=ignore", CSV, "n\n1", 400, "on_error"),
        ("s", "text/html", "", 415, "text/html"),
        ("absent", LINES, "{}", 404, "absent"),
        (quote('s" FROM STDIN; DROP STREAM s; --'), LINES, "{}", 404, "DROP"),
    ],
    ids=range(11),
)
def test_a_bad_body_names_its_cause_and_changes_nothing(web, path, kind, body, status, cause):
    web.rows("CREATE STREAM s (n INT)")
    answer = web.post(path, kind, body)
    assert answer[0] == status and cause in answer[1]["error"]["message"]
    assert web.rows("SELECT * FROM s") == []


def test_rows_that_are_acknowledged_survive_a_crash(tmp_path):
    with Server(data=tmp_path) as server:
        Http(server).rows("CREATE STREAM s (n INT)")
        assert Http(server).post("s", LINES, '{"n": 1}') == (200, {"rows": 1})
        server.restart()
        assert Http(server).rows("SELECT * FROM s") == [[1]]


def exchange(server, *parts):
    with socket.create_connection(("127.0.0.1", server.http_port), 60) as raw:
        for part in parts:
            raw.sendall(part)
        if not parts[-1]:
            raw.shutdown(socket.SHUT_WR)
        return raw.recv(4096)


@pytest.mark.parametrize(
    ("request_bytes", "status"),
    [
        (b"POST /v1/query HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999999999999\r\n\r\n", 413),
        (
            b"POST /v1/query HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nffffffff\r\n",
            413,
        ),
        (b"GET / HTTP/1.1\r\nHost: localhost\r\nX: " + b"x" * 100_000, 413),
        (b"nonsense\r\n\r\n", 400),
        (b"GET /%ff HTTP/1.1\r\nHost: localhost\r\n\r\n", 400),
        (b"GET /healthz HTTP/1.1\r\n\r\n", 400),
        (b"GET /healthz HTTP/1.0\r\n\r\n", 200),
        (b"\r\nGET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", 200),
        (b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nHost: localhost\r\n\r\n", 400),
        (b"GET /healthz HTTP/1.1\r\nHost: localhost:1@other.example\r\n\r\n", 400),
        (b"GET HTTP://localhost:1/healthz?x HTTP/1.1\r\nHost: other.example\r\n\r\n", 200),
        (b"GET http://localhost HTTP/1.1\r\nHost: localhost\r\n\r\n", 200),
        (b"GET http://other.example/healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", 403),
        (b"GET healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", 400),
        (
            b"POST /v1/query HTTP/1.1\r\nHost: [::1]\r\nContent-Length: 5\r\nExpect: 100-continue\r\n\r\n",
            100,
        ),
    ],
    ids=range(15),
)
def test_framing(shared_server, request_bytes, status):
    assert exchange(shared_server, request_bytes).startswith(f"HTTP/1.1 {status} ".encode())


def whole_answer(server, request_bytes):
    """Its head and its body, up to where the server closes the connection."""
    with socket.create_connection(("127.0.0.1", server.http_port), 60) as raw:
        raw.sendall(request_bytes)
        head, _, body = raw.makefile("rb").read().decode().partition("\r\n\r\n")
    return head, body


@pytest.mark.parametrize(
    ("version", "coding", "status"),
    [
        ("1.1", "gzip", 400),
        ("1.1", "identity", 400),
        ("1.1", "chunked, gzip", 400),
        ("1.1", "chunked\r\nContent-Length: 5", 400),
        ("1.0", "chunked", 400),
        ("1.1", "gzip, chunked", 501),
    ],
)
def test_a_transfer_encoding_other_than_chunked_ends_the_connection(shared_server, version, coding, status):
    request = f"POST /v1/streams/empty HTTP/{version}\r\nHost: localhost\r\nContent-Type: {LINES}\r\n"
    request += f'Transfer-Encoding: {coding}\r\n\r\n8\r\n{{"n": 1}}\r\n0\r\n\r\n'
    head, body = whole_answer(shared_server, request.encode())
    assert head.startswith(f"HTTP/1.1 {status} ") and "error" in json.loads(body)
    assert Http(shared_server).rows("TABLE empty") == []


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/metrics", "Host: localhost\r\n", 200),
        ("/v1/subscribe/empty", "Host: localhost\r\n", 200),
        ("/v1/subscribe/absent", "Host: localhost\r\n", 404),
        ("/v1/query", "Host: localhost\r\n", 405),
        ("/", "", 400),
    ],
)
def test_head_gets_the_head_of_get_with_its_date(shared_server, path, host, status):
    before = int(time.time())
    head, body = whole_answer(
        shared_server, f"HEAD {path} HTTP/1.1\r\n{host}Connection: close\r\n\r\n".encode()
    )
    assert (head.split()[1], body) == (str(status), "")
    date = re.search(r"\r\nDate: (\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)\r\n", head)[1]
    assert before - 1 <= parsedate_to_datetime(date).timestamp() <= time.time()


def test_a_body_in_gzip_is_unpacked_however_it_is_cut(web):
    web.rows("CREATE STREAM s (n INT)")
    small = gzip.compress(b'{"n": 1}\n') + gzip.compress(b"") + gzip.compress(b'{"n": 2}\n')
    for body, rows in [
        (small, 2),
        ((bytes([byte]) for byte in small), 2),
        (gzip.compress(b'{"n": 1}\n' * 100_000), 100_000),
    ]:
        answer = web.ask("POST", "/v1/streams/s", body, Content_Type=LINES, Content_Encoding="gzip")
        assert answer == (200, {"rows": rows})
    query = gzip.compress(b'{"sql": "SELECT sum(n) FROM s"' + b" " * 1_000_000 + b"}")
    assert web.ask("POST", "/v1/query", query, Content_Encoding="GZIP")[1]["rows"] == [[100_006]]


def test_a_packed_body_that_is_damaged_or_too_large_changes_nothing(shared_server):
    web, packed = Http(shared_server), gzip.compress(b'{"n": 1}\n' * 1000)
    for body, coding, expected in [
        (packed[:-3], "gzip", (400, "22000")),
        (packed[:-8] + b"\0" * 8, "gzip", (400, "22000")),
        (packed + b"trailing", "gzip", (400, "22000")),
        (packed, "br", (415, "0A000")),
    ]:
        assert (
            refusal(web.ask("POST", "/v1/streams/empty", body, Content_Type=LINES, Content_Encoding=coding))
            == expected
        )
    too_large = gzip.compress(b" " * 2**20) * 257
    assert refusal(web.ask("POST", "/v1/query", too_large, Content_Encoding="gzip")) == (413, "54000")
    assert web.rows("TABLE empty") == []


def test_a_body_that_is_cut_off_changes_nothing(server, web):
    web.rows("CREATE STREAM s (n INT)")
    head = "POST /v1/streams/s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n"
    head += f"Content-Type: {LINES}\r\n\r\n"
    assert exchange(server, head.encode(), b'{"n": 1}\n', b"") == b""
    assert web.rows("SELECT * FROM s") == []


def test_routes_and_methods(web):
    assert web.ask("GET", "/healthz") == (200, "ok\n")
    assert web.ask("HEAD", "/healthz") == (200, "")
    assert refusal(web.ask("GET", "/v1/query?sql=SELECT+1")) == (405, "0A000")
    assert refusal(web.ask("GET", "/nowhere")) == (404, "42704")
    web.rows("CREATE STREAM s (n INT)")
    for path, methods in web.ask("GET", "/v1/openapi.json")[1]["paths"].items():
        for method in methods:
            web.connection.close()
            assert web.open(method.upper(), path.replace("{name}", "s")).status not in (404, 405)


def test_a_subscription_has_an_event_for_each_step_and_can_be_resumed(server, web):
    web.rows("CREATE STREAM s (n INT); INSERT INTO s VALUES (1)")
    web.rows("CREATE MATERIALIZED VIEW v WITH (retention = '1 hour') AS SELECT sum(n) FROM s")
    with subscribed(server, "v") as next_event:
        first = next_event()
        assert first["data"] == [{"weir_diff": 1, "sum": 1}]
        web.post("s", LINES, '{"n": 2}\n{"n": 4}')
        second = next_event()
        assert second["data"] == [{"weir_diff": -1, "sum": 1}, {"weir_diff": 1, "sum": 3}]
    with subscribed(server, "v", Last_Event_ID=second["id"]) as next_event:
        assert next_event()["data"][-1] == {"weir_diff": 1, "sum": 7}
        web.rows("DROP MATERIALIZED VIEW v")
        last = next_event()
        assert (last["event"], last["data"]["error"]["code"]) == ("error", "42P01")
    with subscribed(server, "s?from=start") as next_event:
        assert next_event() == {"id": "1", "data": [{"weir_diff": 1, "n": 1}]}
    assert refusal(web.ask("GET", "/v1/subscribe/s", Last_Event_ID="1; DROP STREAM s")) == (400, "22023")
    assert refusal(web.ask("GET", "/v1/subscribe/v")) == (404, "42P01")


def test_a_column_cannot_hide_an_events_weir_diff(web):
    web.query("CREATE TABLE changes (weir_diff INT)")
    assert refusal(web.ask("GET", "/v1/subscribe/changes")) == (400, "42701")


def test_a_large_step_is_one_event(server, web):
    web.rows("CREATE TABLE t (n INT); INSERT INTO t SELECT * FROM generate_series(1, 100000)")
    with subscribed(server, "t") as next_event:
        event = next_event()
    assert (event["id"], len(event["data"])) == ("1", 100_000)


def test_a_subscription_that_cannot_resume_gets_a_status(web):
    web.rows("CREATE TABLE t (n INT)")
    for n in range(3):
        web.rows("INSERT INTO t VALUES ($1)", n)
    assert refusal(web.ask("GET", "/v1/subscribe/t?after=1"))[1] == "54000"


def test_columns_that_are_not_named_take_their_defaults(web):
    web.rows("CREATE TABLE t (tags TEXT[], n INT DEFAULT 7)")
    assert web.post("t?column=tags", ARRAY, '\ufeff[{"tags": ["a b", null]}]') == (200, {"rows": 1})
    assert web.rows("SELECT * FROM t WHERE tags @> $1", ["a b"]) == [[["a b", None], 7]]


def test_each_column_that_is_named_is_filled(web):
    web.rows("CREATE STREAM hits (path TEXT, ms INT, site TEXT DEFAULT 'main')")
    assert web.post("hits?column=path&column=ms", LINES, '{"path": "/", "ms": 12}') == (200, {"rows": 1})
    assert web.rows("TABLE hits") == [["/", 12, "main"]]
    assert web.post("hits?delimiter=%3B&delimiter=%7C", CSV, "ms\n1")[0] == 400


def test_the_offset_of_a_parameter_is_applied_and_that_of_a_literal_is_not(web):
    given = "2025-06-01T12:00:00+02:00"
    web.rows("CREATE STREAM s (at TIMESTAMP)")
    web.rows("INSERT INTO s VALUES ($1)", given)
    web.rows(f"INSERT INTO s VALUES ('{given}')")
    assert web.rows("SELECT extract(hour FROM at)::INT FROM s") == [[10], [12]]


def test_a_name_with_a_dot_is_first_taken_whole(web):
    web.rows('CREATE STREAM x (n INT); CREATE STREAM "public.x" (n INT)')
    assert web.post("public.x", LINES, '{"n": 1}') == (200, {"rows": 1})
    assert (web.rows("TABLE x"), web.rows('TABLE "public.x"')) == ([], [[1]])


def test_a_quiet_subscription_has_an_id_at_once_and_then_comments(server, web):
    web.rows("CREATE STREAM s (n INT); INSERT INTO s VALUES (1)")
    with subscribed(server, "s") as next_event:
        first = next_event(with_data=False)
        assert (first, next_event(with_data=False)) == ({"id": "1"}, {"comment": ""})
    web.rows("INSERT INTO s VALUES (2)")
    with subscribed(server, "s", Last_Event_ID=first["id"]) as next_event:
        assert next_event()["data"] == [{"weir_diff": 1, "n": 2}]


def test_a_plain_view_is_not_reopened_with_a_gap(server, web):
    web.rows("CREATE STREAM s (n INT); CREATE VIEW v AS SELECT n + 1 FROM s")
    with subscribed(server, "v") as next_event:
        first = next_event(with_data=False)
    assert refusal(web.ask("GET", "/v1/subscribe/v", Last_Event_ID=first["id"])) == (400, "0A000")


def test_a_subscription_that_has_ended_is_not_reopened(server, web):
    web.rows("CREATE STREAM s (n INT) WITH (connector = 'datagen', rows = 3)")
    web.rows("CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s")
    with subscribed(server, "v") as next_event:
        seen = {}
        while seen.get("event") != "end":
            seen |= next_event(with_data=False)
    assert web.ask("GET", "/v1/subscribe/v", Last_Event_ID=seen["id"]) == (204, "")


def test_a_materialized_view_that_yields_a_stream_gives_its_contents_first(server, web):
    web.rows("CREATE STREAM s (n INT); CREATE MATERIALIZED VIEW v AS SELECT n FROM s WHERE n > 1")
    web.rows("CREATE STREAM derived AS TABLE s; INSERT INTO s VALUES (1), (2)")
    assert [row[2:] for row in web.rows("SUBSCRIBE v UNTIL NOW")] == [[1, 2]]
    assert web.rows("SUBSCRIBE derived UNTIL NOW") == []
    with subscribed(server, "v") as next_event:
        web.rows("INSERT INTO s VALUES (3)")
        assert [next_event()["data"][0]["n"] for _ in range(2)] == [2, 3]


def test_the_manuals_curl_lines_do_what_it_says(server, web):
    page = (ROOT / "docs/http.md").read_text().replace("localhost:8488", f"localhost:{server.http_port}")
    printed, followers = [], []
    try:
        for block, shown in re.findall(r"```sh\n(curl .*?)```(?:\s*```text\n(.*?)```)?", page, re.DOTALL):
            for line in block.replace("\\\n", " ").splitlines():
                command = "exec " + line.removesuffix(" &") + " --silent --fail-with-body --noproxy localhost"
                if line.endswith("&"):
                    followers.append(subprocess.Popen(command, shell=True, stdout=subprocess.PIPE))
                    assert select.select([followers[-1].stdout], [], [], 60)[0]
                else:
                    printed = subprocess.run(
                        command, shell=True, check=True, capture_output=True, text=True
                    ).stdout
            assert not shown or printed == shown
        events = next(line for line in followers[0].stdout if line.startswith(b"data: "))
        assert json.loads(events[6:])[0]["path"] == "/"
    finally:
        for follower in followers:
            follower.kill()
            follower.communicate()
    assert web.rows("TABLE hits") == [["/", 12, None], ["/about", 7, "main"]]


def test_a_subscriber_that_has_stalled_holds_up_nothing(server, web):
    web.rows(
        "CREATE STREAM s (x TEXT) WITH (retention = '0');CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s"
    )
    with subscribed(server, "s"):
        for _ in range(8):
            web.rows("INSERT INTO s SELECT repeat('x', 1000) || n FROM generate_series(1, 10000) g(n)")
        assert web.rows("SELECT * FROM v") == [[80_000]]


def test_promtool_accepts_the_metrics_whatever_the_names(web):
    name = '"a""b\\\n}c"'
    web.rows(f"CREATE STREAM {name} (n INT); CREATE MATERIALIZED VIEW v AS SELECT sum(n) FROM {name}")
    web.rows(f"INSERT INTO {name} VALUES (1), (2)")
    status, text = web.ask("GET", "/metrics")
    checked = subprocess.run(
        [ROOT / "build/prometheus/usr/bin/promtool", "check", "metrics"],
        input=text,
        text=True,
        capture_output=True,
    )
    assert (status, checked.returncode) == (200, 0), checked.stderr
    assert r'weir_stream_rows_total{stream="a\"b\\\n}c"} 2' in text.splitlines()
    assert 'weir_query_status{query="v",status="running"} 1' in text.splitlines()


def test_a_foreign_host_or_origin_is_refused():
    with Server("--http-name", "Weir.example") as server:
        web, own = Http(server), f"127.0.0.1:{server.http_port}"
        for headers, status in [
            ({"Host": "other.example"}, 403),
            ({"Host": "localhost.other.example"}, 403),
            ({"Origin": "http://other.example"}, 403),
            ({"Origin": "http://127.0.0.1:1"}, 403),
            ({"Origin": "null"}, 403),
            ({"Origin": f"http://{own}"}, 200),
            ({"Host": "weir.example", "Origin": "https://weir.example"}, 200),
        ]:
            assert web.ask("POST", "/v1/query", '{"sql": "SELECT 1"}', **headers)[0] == status, headers


def test_passwords_and_roles_hold():
    with Server(password="first") as server:
        admin, guest = Http(server, "weir:first"), Http(server, "guest:a:b")
        admin.rows("CREATE STREAM open (n INT); CREATE STREAM secret (n INT)")
        admin.rows("CREATE ROLE guest LOGIN PASSWORD 'a:b'; GRANT INSERT ON open TO guest")
        for login in (None, "weir:wrong", "nobody:first", "weir"):
            for path in ("/nowhere", "/metrics", "/v1/subscribe/open"):
                assert refusal(Http(server, login).ask("GET", path)) == (401, "28P01")
        assert Http(server).ask("GET", "/healthz")[0] == 200
        assert guest.post("open", LINES, '{"n": 1}')[0] == 200
        assert refusal(guest.post("secret", LINES, "{}")) == (403, "42501")
        assert refusal(guest.query("SELECT * FROM open")) == (403, "42501")
        assert refusal(guest.ask("GET", "/v1/subscribe/open")) == (403, "42501")
        assert "secret" not in guest.ask("GET", "/metrics")[1]
        admin.rows("ALTER ROLE guest PASSWORD 'new'")
        assert refusal(guest.query("SELECT 1")) == (401, "28P01")


def test_tls(certificate):
    key = str(certificate.with_name("key"))
    with Server("--tls-cert", str(certificate), "--tls-key", key, "--require-tls") as server:
        secure = Http(server, tls=ssl.create_default_context(cafile=certificate))
        assert secure.rows("SELECT repeat('x', 1000000)") == [["x" * 1_000_000]]
        assert secure.rows("SELECT 1") == [[1]]
        assert refusal(Http(server).query("SELECT 1")) == (403, "28000")


def test_tls_ends_with_close_notify_whichever_side_begins_it(certificate):
    context = ssl.create_default_context(cafile=certificate)
    context.options &= ~ssl.OP_IGNORE_UNEXPECTED_EOF
    with Server("--tls-cert", str(certificate), "--tls-key", str(certificate.with_name("key"))) as server:

        def connect():
            raw = socket.create_connection(("127.0.0.1", server.http_port), 60)
            return context.wrap_socket(raw, server_hostname="localhost", suppress_ragged_eofs=False)

        with connect() as secure:
            secure.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            assert secure.makefile("rb").read().endswith(b"ok\n")
        with connect() as secure:
            secure.unwrap()  # it waits for the server's close_notify


def test_the_limits_of_sql_hold():
    with Server("--set", "max_connections=1", "--set", "statement_timeout=100ms") as server:
        web = Http(server)
        assert refusal(web.query("SELECT count(*) FROM generate_series(1, 100000000000)")) == (504, "57014")
        assert refusal(Http(server).query("SELECT 1")) == (503, "53300")
