"""A lean client of the PostgreSQL protocol. A driver's own work would hide the server's."""

import socket
import struct
from collections.abc import Iterator
from typing import Self

from engines import Failure

Row = list[str]
TIMEOUT_S = 300
COPY_CHUNK_BYTES = 1 << 16


def frame(kind: bytes, body: bytes = b"") -> bytes:
    return kind + struct.pack("!I", len(body) + 4) + body


def query_message(sql: str) -> bytes:
    return frame(b"Q", sql.encode() + b"\0")


def decode_row(body: bytes) -> Row:
    """A NULL becomes an empty string."""
    row, at = [], 2
    while at < len(body):
        size = max(struct.unpack_from("!i", body, at)[0], 0)
        row.append(body[at + 4 : at + 4 + size].decode())
        at += 4 + size
    return row


class Client:
    def __init__(self, port: int) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.set_timeout(TIMEOUT_S)
        self._buffer, self._at = b"", 0
        self.socket.sendall(frame(b"", struct.pack("!I", 3 << 16) + b"user\0weir\0\0"))
        self.skip_to(b"Z")

    def set_timeout(self, seconds: int) -> None:
        """Python's own timeout would add a poll to every call."""
        for option in (socket.SO_RCVTIMEO, socket.SO_SNDTIMEO):
            self.socket.setsockopt(socket.SOL_SOCKET, option, struct.pack("ll", seconds, 0))

    def fill(self) -> None:
        """Waits for more bytes."""
        try:
            received = self.socket.recv(1 << 16)
        except BlockingIOError:
            raise Failure("the server did not answer in time") from None
        if not received:
            raise Failure("the server closed the connection")
        self._buffer, self._at = self._buffer[self._at :] + received, 0

    def buffered(self) -> tuple[bytes, bytes] | None:
        """The kind and body of the next message, if it has all arrived."""
        buffer, at = self._buffer, self._at
        end = at + 1 + int.from_bytes(buffer[at + 1 : at + 5])
        if len(buffer) < at + 5 or len(buffer) < end:
            return None
        self._at = end
        kind, body = buffer[at : at + 1], buffer[at + 5 : end]
        if kind == b"E":
            raise Failure("Weir: " + next(part[1:] for part in body.decode().split("\0") if part[:1] == "M"))
        return kind, body

    def receive(self) -> tuple[bytes, bytes]:
        while not (message := self.buffered()):
            self.fill()
        return message

    def skip_to(self, kind: bytes) -> bytes:
        while (message := self.receive())[0] != kind:
            pass
        return message[1]

    def query(self, sql: str) -> list[Row]:
        self.socket.sendall(query_message(sql))
        rows = []
        while (message := self.receive())[0] != b"Z":
            if message[0] == b"D":
                rows.append(decode_row(message[1]))
        return rows

    def value(self, sql: str) -> int:
        return int(self.query(sql)[0][0] or 0)

    def copy_out(self, sql: str) -> Iterator[bytes]:
        self.socket.sendall(query_message(f"COPY ({sql}) TO STDOUT (FORMAT csv)"))
        while (message := self.receive())[0] != b"Z":
            if message[0] == b"d":
                yield message[1]

    def subscribe(self, name: str) -> Self:
        """Each change then arrives as a message of the kind `d`, which holds a line of CSV."""
        self.socket.sendall(query_message(f"COPY (SUBSCRIBE {name}) TO STDOUT (FORMAT csv)"))
        self.skip_to(b"H")
        return self

    def send_copy(self, stream: str, csv: bytes) -> None:
        """Returns once the socket has taken the last byte."""
        self.socket.sendall(query_message(f"COPY {stream} FROM STDIN (FORMAT csv)"))
        self.skip_to(b"G")
        for start in range(0, len(csv), COPY_CHUNK_BYTES):
            self.socket.sendall(frame(b"d", csv[start : start + COPY_CHUNK_BYTES]))
        self.socket.sendall(frame(b"c"))

    def copy(self, stream: str, csv: bytes) -> None:
        self.send_copy(stream, csv)
        self.skip_to(b"Z")
