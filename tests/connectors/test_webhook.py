import itertools
import threading
import time
from http.server import BaseHTTPRequestHandler

import pytest

from helpers import Receiver, wait_for
from support.programs import run_shell
from support.services import free_port
from support.wire import SqlError


def sink(url, query="SELECT * FROM s", more=""):
    return f"CREATE SINK k WITH (connector = 'webhook', url = '{url}'{more}) AS {query}"


def key_of(request):
    return request["headers"]["Idempotency-Key"]


def test_a_receiver_that_fails_stalls_and_throttles_gets_every_row_and_a_repeat_has_the_same_key(weir):
    def stall():
        time.sleep(0.5)

    moods = itertools.cycle(
        [lambda: (503, {}), stall, lambda: (429, {}), *[lambda: (200, {})] * 9, lambda: None]
    )
    with Receiver(lambda body: next(moods)()) as receiver:
        weir("CREATE TABLE s (n INT)")
        weir(sink(receiver.url, more=", timeout = '200 ms'"))
        weir("INSERT INTO s SELECT n % 12 FROM generate_series(1, 24) g(n)")
        wait_for(lambda: len(receiver.taken()) >= 5)
        weir.restart()
        weir.awaits_delivery("k")
    bodies = {}
    for request in receiver.requests:
        assert bodies.setdefault(key_of(request), request["body"]) == request["body"]
    assert {key_of(request) for request in receiver.requests if request["status"] == 200} == set(bodies)
    assert list(bodies.values()) == [{"weir_diff": 1, "n": n // 2} for n in range(24)]
    assert len(receiver.taken()) > 24


def test_retry_after_is_obeyed(weir):
    answers = iter([(429, {"Retry-After": 2}), (200, {})])
    with Receiver(lambda body: next(answers)) as receiver:
        weir(f"CREATE STREAM s (n INT); {sink(receiver.url)}; INSERT INTO s VALUES (1)")
        assert "answered 429" in weir.awaits_status("k", "retrying")
        weir.awaits_delivery("k")
    assert receiver.requests[1]["at"] - receiver.requests[0]["at"] >= 2


def test_an_answer_about_the_row_rejects_it_and_the_sink_goes_on(weir):
    statuses = (400, 413, 415, 422)
    with Receiver(lambda body: (body["n"], {})) as receiver:
        weir(f"CREATE STREAM s (n INT); {sink(receiver.url)}")
        weir(f"INSERT INTO s SELECT unnest(ARRAY{[*statuses, 200]})")
        weir.awaits_delivery("k")
    assert len(receiver.requests) == 5
    assert weir.rows("SELECT reason, left(detail, 24), raw FROM weir.rejected") == [
        f'error the webhook answered {n} {{"n":{n}}}' for n in statuses
    ]


def test_an_answer_about_the_destination_keeps_the_rows_and_shows_the_trouble(weir):
    statuses = [301, 302, 307, 401, 403, 404, 405, 409, 410, 425]
    is_mended = threading.Event()

    def answer(body):
        return 200 if is_mended.is_set() else body["status"], {"Location": "/elsewhere"}

    with Receiver(answer) as receiver:
        weir("CREATE STREAM s (n INT)")
        for status in statuses:
            options = f"connector = 'webhook', url = '{receiver.url}'"
            weir(f"CREATE SINK k{status} WITH ({options}) AS SELECT {status} AS status, n FROM s")
        weir("INSERT INTO s VALUES (1), (2)")
        for status in statuses:
            trouble = weir.awaits_status(f"k{status}", "retrying")
            assert f"answered {status}" in trouble and ("/elsewhere" in trouble) == (status < 400)
        is_mended.set()
        for status in statuses:
            weir.awaits_delivery(f"k{status}")
            assert [body["n"] for body in receiver.taken() if body["status"] == status] == [1, 2]
    assert weir("SELECT * FROM weir.rejected") == []


@pytest.mark.parametrize("chunk", [b"", b"5\r\nha", b"30000\r\n" + b"x" * 0x30000], ids=len)
def test_a_200_whose_body_is_cut_short_is_done(weir, chunk):
    bodies = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            framing = b"Transfer-Encoding: chunked" if chunk else b"Content-Length: 100"
            self.wfile.write(b"HTTP/1.1 200 OK\r\n" + framing + b"\r\n\r\n" + chunk)

    with Receiver() as receiver:
        receiver.RequestHandlerClass = Handler
        weir(f"CREATE STREAM s (n INT); {sink(receiver.url)}; INSERT INTO s VALUES (1), (2)")
        weir.awaits_delivery("k")
    assert bodies == [b'{"n":1}', b'{"n":2}']


def test_a_proxy_is_used_only_if_the_option_names_it(start, monkeypatch):
    with Receiver() as receiver, Receiver() as proxy:
        address = proxy.url.removesuffix("/hook")
        for name in ("http_proxy", "all_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, address)
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        weir = start()
        weir(f"CREATE STREAM s (n INT); {sink(receiver.url)}; INSERT INTO s VALUES (1)")
        weir.awaits_delivery("k")
        weir(f"ALTER SINK k SET (proxy = '{address}')")
        monkeypatch.setenv("no_proxy", "*")
        weir.restart()
        weir("INSERT INTO s VALUES (2)")
        weir.awaits_delivery("k")
    assert receiver.taken() == [{"n": 1}]
    assert proxy.taken()[-1] == {"n": 2}


def test_history_fills_its_windows_and_sends_nothing(weir):
    with Receiver() as receiver:
        weir("CREATE STREAM s (n INT); INSERT INTO s VALUES (1), (2)")
        weir(sink(receiver.url, "SELECT ISTREAM(sum(n) AS total) FROM s [ROWS 3]"))
        weir.restart()
        weir("INSERT INTO s VALUES (4)")
        weir.awaits_delivery("k")
    assert receiver.taken() == [{"total": 7}]


@pytest.mark.parametrize(
    "headers", ["X-One: 1\nAuthorization: Bearer x", '{"X-One": "1", "Authorization": "Bearer x"}']
)
def test_headers_are_sent(weir, headers):
    with Receiver() as receiver:
        weir(
            f"CREATE STREAM s (n INT); {sink(receiver.url, more=f', headers = {chr(39)}{headers}{chr(39)}')}"
        )
        weir("INSERT INTO s VALUES (1)")
        weir.awaits_delivery("k")
    sent = receiver.requests[0]["headers"]
    assert (sent["X-One"], sent["Authorization"], sent["Content-Type"]) == (
        "1",
        "Bearer x",
        "application/json",
    )


def test_bad_options_fail_create(weir):
    weir("CREATE STREAM s (n INT)")
    url = f"http://127.0.0.1:{free_port()}"
    for given, more in [
        ("file:///hook", ""),
        ("127.0.0.1/hook", ""),
        (url, ", proxy = 'file:///proxy'"),
        (url, ", headers = 'no colon'"),
        (url, r""", headers = '{"A": "b\r\nC: d"}'"""),
        (url, ", headers = 'Idempotency-Key: 1'"),
    ]:
        with pytest.raises(SqlError, match="22023"):
            weir(sink(given, more=more))


def test_a_sink_that_cannot_deliver_holds_nothing_up_and_can_be_sent_elsewhere(weir):
    weir(f"CREATE STREAM s (n INT); {sink(f'http://127.0.0.1:{free_port()}')}; INSERT INTO s VALUES (1)")
    weir.awaits_status("k", "retrying")
    assert weir.rows("CHECKPOINT; SELECT status, left(error, 14) FROM weir.queries") == [
        "running could not post"
    ]
    with Receiver() as receiver:
        weir(f"ALTER SINK k SET (url = '{receiver.url}')")
        weir.awaits_delivery("k")
        weir.restart()
        weir("INSERT INTO s VALUES (2)")
        wait_for(lambda: receiver.taken()[-1:], [{"n": 2}])
    assert receiver.taken()[0] == {"n": 1}


def test_a_sink_that_is_too_far_behind_fails_alone(start):
    weir = start("--set", "max_lag_bytes=40MiB")
    weir(f"CREATE STREAM s (x TEXT); {sink(f'http://127.0.0.1:{free_port()}')}; INSERT INTO s VALUES ('a')")
    weir.awaits_status("k", "retrying")
    for _ in range(6):
        weir("INSERT INTO s SELECT repeat('x', 1000) || n FROM generate_series(1, 10000) g(n)")
    assert "cannot deliver" in weir.awaits_status("k", "failed")
    assert weir.rows("DROP SINK k; SELECT count(*) FROM s") == ["60001"]


def test_a_script_waits_for_its_sinks():
    answers = itertools.chain([(500, {})], itertools.repeat((200, {})))
    with Receiver(lambda body: next(answers)) as receiver:
        shell = run_shell(
            "-c", f"CREATE STREAM s (n INT); {sink(receiver.url)}; INSERT INTO s VALUES (1), (2)"
        )
    assert (shell.returncode, receiver.taken()) == (0, [{"n": 1}, {"n": 2}])
