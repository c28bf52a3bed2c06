import itertools
import time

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


def test_another_failure_is_rejected_and_the_sink_goes_on(weir):
    with Receiver(lambda body: (body["n"], {"Location": "/elsewhere"})) as receiver:
        weir(f"CREATE STREAM s (n INT); {sink(receiver.url)}; INSERT INTO s VALUES (400), (302), (200)")
        weir.awaits_delivery("k")
    assert len(receiver.requests) == 3
    assert weir.rows("SELECT reason, left(detail, 24), raw FROM weir.rejected") == [
        f'error the webhook answered {n} {{"n":{n}}}' for n in (400, 302)
    ]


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
