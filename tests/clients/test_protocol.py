import random
import socket
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from samples import CREATE_TOTAL
from support.programs import BIN, Server
from support.wire import CANCEL_CODE, PROTOCOL_3_0, Connection, SqlError, frame, startup_packet

SYNC = frame(b"S")


def parse(sql, *oids):
    return frame(b"P", b"\0" + sql.encode() + b"\0" + struct.pack(f"!H{len(oids)}I", len(oids), *oids))


def bind(*values):
    fields = b"".join(struct.pack("!i", len(value)) + value for value in values)
    return frame(b"B", b"\0\0\0\0" + struct.pack("!H", len(values)) + fields + b"\0\0")


def execute(limit=0):
    return frame(b"E", b"\0" + struct.pack("!i", limit))


def exchange(connection, messages, last=b"Z"):
    """The types of the replies."""
    connection.socket.sendall(messages)
    return b"".join(kind for kind, _ in connection.receive_until(last))


def cancel(server, key):
    with Connection(server.port) as connection:
        connection.socket.sendall(frame(b"", struct.pack("!I", CANCEL_CODE) + key))
        assert connection.reader.read() == b""


def test_encryption_is_refused_and_a_newer_protocol_is_negotiated_down(server):
    with Connection(server.port) as connection:
        for code in (80877104, 80877103):
            connection.socket.sendall(frame(b"", struct.pack("!I", code)))
            assert connection.reader.read(1) == b"N"
        connection.socket.sendall(startup_packet(PROTOCOL_3_0 + 2, **{"_pq_.x": "1"}))
        assert connection.receive_until(b"Z")[0] == (b"v", struct.pack("!II", PROTOCOL_3_0, 1) + b"_pq_.x\0")
        assert connection.query("SELECT 1") == [["1"]]


def test_start_up_settings_are_what_reset_goes_back_to(server):
    with server.connect(options="-c TimeZone=Asia/Tokyo") as connection:
        assert connection.query("SET TIME ZONE 'UTC'; RESET ALL; SHOW timezone") == [["Asia/Tokyo"]]


@pytest.mark.parametrize("sql", ["", ";", "-- ping"])
def test_text_without_a_statement_succeeds(raw, sql):
    assert exchange(raw, frame(b"Q", sql.encode() + b"\0")) == b"IZ"
    assert exchange(raw, parse(sql) + bind() + frame(b"D", b"P\0") + execute() + SYNC) == b"12nIZ"


def test_a_row_limit_suspends_a_portal_without_a_sync(raw):
    assert exchange(raw, parse("VALUES (1), (2), (3)") + bind() + execute(2) + frame(b"H"), b"s") == b"12DDs"
    assert exchange(raw, execute(2) + SYNC) == b"DCZ"


@pytest.mark.parametrize(
    ("sql", "tag"),
    [
        ("VALUES (1), (2), (3)", b"SELECT %d\0"),
        ("INSERT INTO t VALUES (1), (2), (3) RETURNING n", b"INSERT 0 %d\0"),
    ],
)
def test_the_tag_after_a_suspended_portal_counts_the_rows_of_the_last_execute(raw, sql, tag):
    raw.query("CREATE TABLE t (n INT)")
    raw.socket.sendall(parse(sql) + bind() + execute(2) + execute(2) + execute(2) + SYNC)
    assert [body for kind, body in raw.receive_until(b"Z") if kind == b"C"] == [tag % 1, tag % 0]


@pytest.mark.parametrize("last", ["SELECT 1", "SELECT 1 / 0"])
def test_a_session_that_is_idle_in_a_transaction_for_too_long_is_ended(server, raw, last):
    raw.query("CREATE TABLE t (n INT); SET idle_in_transaction_session_timeout = 1")
    with server.connect(options="-c idle_in_transaction_session_timeout=50ms") as idle:
        wait = "DECLARE c CURSOR FOR SUBSCRIBE t; FETCH 1 FROM c WITH (timeout = '200 ms')"
        idle.send(b"Q", f"BEGIN; {wait}; INSERT INTO t VALUES (1); {last}\0".encode())
        assert (b"C", b"INSERT 0 1\0") in idle.receive_until(b"Z")
        with pytest.raises(ConnectionError, match="25P03.*idle-in-transaction"):
            idle.receive()
    assert raw.query("TABLE t") == []


def test_after_an_error_messages_are_dropped_until_sync(raw):
    assert exchange(raw, parse("SELEC") + bind() + execute() + frame(b"Q", b"SELECT 1\0") + SYNC) == b"EZ"
    assert exchange(raw, parse("SELECT 1") + bind() + execute() + SYNC) == b"12DCZ"


def test_an_error_s_position_counts_characters(raw):
    with pytest.raises(SqlError) as error:
        raw.query("SELECT 'żółw', nothing_here")
    assert (error.value.code, error.value.fields["P"]) == ("42703", "16")


def test_data_behind_a_failed_copy_is_dropped(raw):
    raw.query("CREATE STREAM s (n INT)")
    with pytest.raises(SqlError, match="line 2"):
        raw.query("COPY s FROM STDIN", b"1\nx\n" + b"3\n" * 500_000)
    assert raw.query("SELECT n FROM s") == [["1"]]


def test_only_the_right_secret_cancels(server, raw):
    raw.query(CREATE_TOTAL)
    with server.connect() as subscriber:
        exchange(subscriber, frame(b"Q", b"SUBSCRIBE total\0"), b"D")
        key = subscriber.cancel_key
        cancel(server, key[:7] + bytes([key[7] ^ 1]))
        raw.query("INSERT INTO s VALUES (1)")
        assert [subscriber.receive()[0], subscriber.receive()[0]] == [b"D", b"D"]
        cancel(server, key)
        with pytest.raises(SqlError, match="57014"):
            subscriber.result()


ROWS = (
    "CREATE STREAM s (ts BIGINT, WATERMARK FOR ts AS ts);"
    "INSERT INTO s SELECT * FROM generate_series(1, 200000)"
)
# Each works for minutes, or takes many gigabytes, on one round of its input.
LONG_STEPS = [
    "SELECT count(DISTINCT ts) FROM s [RANGE 100000 SLIDE 1]",
    "SELECT max(length(t)) "
    "FROM (SELECT string_agg(ts::TEXT, ',') OVER (ORDER BY ts ROWS 90000 PRECEDING) AS t FROM s) q",
]


@pytest.mark.parametrize("sql", LONG_STEPS)
def test_a_long_step_can_be_canceled_timed_out_and_held_to_the_memory_limit(sql):
    with Server("--threads=1", "--set=memory_limit=3 GiB") as server, server.connect() as connection:
        connection.query(ROWS)
        connection.send(b"Q", sql.encode() + b"\0")
        time.sleep(0.2)
        cancel(server, connection.cancel_key)
        with pytest.raises(SqlError, match="57014.*user request"):
            connection.result()
        connection.query("SET statement_timeout = 200")
        with pytest.raises(SqlError, match="57014.*timeout"):
            connection.query(sql)
        connection.query("RESET statement_timeout; ALTER SYSTEM SET memory_limit = '64 MiB'")
        with pytest.raises(SqlError, match="53200"):
            connection.query(sql)
        assert connection.query("SELECT count(*) FROM s") == [["200000"]]


@pytest.mark.parametrize(
    ("messages", "code"),
    [
        (frame(b"Q", b"SELECT 1"), "08P01"),
        (frame(b"Q", b"SELECT '\xff'\0"), "22021"),
        (frame(b"P", b"\0SELECT 1\0\xff\xff") + SYNC, "08P01"),
        (parse("SELECT $1", 25) + bind() + SYNC, "08P01"),
        (parse("SELECT $1", 25) + bind(b"\xc3") + SYNC, "22021"),
        (parse("SELECT $1", 25) + bind(b"a\0b") + SYNC, "22021"),
        (parse("SELECT $1", 23) + bind(b"x") + SYNC, "22P02"),
        (parse("SELECT $1", 25) + frame(b"B", b"\0\0\0\0\0\1\x7f\xff\xff\xff") + SYNC, "08P01"),
        (frame(b"D", b"X\0") + SYNC, "08P01"),
        (frame(b"E", b"none\0\0\0\0\0") + SYNC, "34000"),
        (frame(b"F"), "0A000"),
    ],
)
def test_a_malformed_message_fails_and_the_session_carries_on(raw, messages, code):
    raw.socket.sendall(messages)
    with pytest.raises(SqlError, match=code):
        raw.result()
    assert raw.query("SELECT 1") == [["1"]]


@pytest.mark.parametrize(
    ("sent", "code"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "54000"),
        (struct.pack("!I", 3), "08P01"),
        (startup_packet(2 << 16), "0A000"),
        (frame(b"", struct.pack("!I", PROTOCOL_3_0) + b"user\0weir"), "08P01"),
        (startup_packet() + b"Q\x7f\xff\xff\xff", "54000"),
        (startup_packet() + b"Q\0\0\0\0", "08P01"),
        (startup_packet() + frame(b"?"), "08P01"),
    ],
)
def test_broken_framing_ends_that_connection_alone(server, raw, sent, code):
    with Connection(server.port) as broken:
        broken.socket.sendall(sent)
        with pytest.raises(ConnectionError, match=code):
            broken.receive_until(b"never")
    assert raw.query("SELECT 1") == [["1"]]


def test_messages_with_random_damage_disturb_no_other_client(server, raw):
    sound = parse("SELECT $1 + 1", 23) + bind(b"41") + frame(b"D", b"P\0") + execute(1) + SYNC
    chance = random.Random(1)
    for _ in range(300):
        damaged = bytearray(sound)
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        with server.connect() as broken, suppress(ConnectionError):
            broken.socket.sendall(damaged)
            broken.socket.shutdown(socket.SHUT_WR)
            broken.reader.read()
        assert raw.query("SELECT 1") == [["1"]]


@pytest.mark.parametrize("queued_behind", [b"", frame(b"H") * 14_000], ids=["nothing queued", "input queued"])
def test_a_quiet_subscriber_that_goes_away_is_noticed(server, raw, queued_behind):
    raw.query(CREATE_TOTAL)
    descriptors = Path(f"/proc/{server.process.pid}/fd")
    before = len(list(descriptors.iterdir()))
    with server.connect() as subscriber:
        exchange(subscriber, frame(b"Q", b"SUBSCRIBE total\0") + queued_behind, b"D")
    deadline = time.monotonic() + 60
    while len(list(descriptors.iterdir())) > before:
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_client_that_does_not_read_holds_up_no_other_and_loses_nothing(server, raw):
    raw.query("CREATE STREAM s (line TEXT)")
    raw.query("COPY s FROM STDIN", (b"x" * 1000 + b"\n") * 30_000)
    with server.connect() as stalled:
        exchange(stalled, frame(b"Q", b"SELECT line FROM s\0"), b"D")
        assert raw.query("SELECT count(*) FROM s") == [["30000"]]
        assert len(stalled.result()) == 30_000 - 1


def test_many_clients_write_at_once(server, raw):
    def write(connection):
        for n in range(10):
            connection.query(f"INSERT INTO s VALUES ({n})")

    raw.query(CREATE_TOTAL)
    with ExitStack() as stack, ThreadPoolExecutor(50) as pool:
        list(pool.map(write, [stack.enter_context(server.connect()) for _ in range(300)]))
    assert raw.query("SELECT n FROM total") == [["3000"]]


@pytest.mark.skipif(BIN.parent.name == "sanitize", reason="UBSan opens a pipe to check a virtual call")
def test_a_server_out_of_descriptors_serves_on_and_accepts_again_later():
    with Server(launcher=["prlimit", "--nofile=40"]) as server, server.connect() as first:
        assert first.query("SELECT 1") == [["1"]]
        with ExitStack() as stack:
            for _ in range(60):
                stack.enter_context(Connection(server.port))
            while "cannot accept" not in server.log():
                assert first.query("SELECT 1") == [["1"]]
        with server.connect() as later:
            assert later.query("SELECT 1") == [["1"]]
