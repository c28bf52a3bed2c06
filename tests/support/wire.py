"""A small client of the PostgreSQL protocol that can also send what no driver would."""

import socket
import struct
from typing import Self

Row = list[str | None]
Message = tuple[bytes, bytes]

PROTOCOL_3_0 = 3 << 16
CANCEL_CODE = 80877102
COPY_CHUNK_BYTES = 1 << 16


class SqlError(Exception):
    """An ErrorResponse, or a NoticeResponse."""

    def __init__(self, body: bytes) -> None:
        self.fields = {part[0]: part[1:] for part in body.decode().split("\0") if part}
        self.code = self.fields.get("C", "")
        self.text = " ".join(self.fields[key] for key in "MDHW" if key in self.fields)
        super().__init__(f"{self.code}: {self.text}")


def frame(kind: bytes, body: bytes = b"") -> bytes:
    """A message, or with an empty `kind` a start-up packet."""
    return kind + struct.pack("!I", len(body) + 4) + body


def startup_packet(version: int = PROTOCOL_3_0, **settings: str) -> bytes:
    pairs = "".join(f"{name}\0{value}\0" for name, value in {"user": "weir", **settings}.items())
    return frame(b"", struct.pack("!I", version) + pairs.encode() + b"\0")


def decode_row(body: bytes) -> Row:
    row: Row = []
    at = 2
    while at < len(body):
        (size,) = struct.unpack_from("!i", body, at)
        at += 4
        row.append(None if size < 0 else body[at : at + size].decode())
        at += max(size, 0)
    return row


class Connection:
    def __init__(self, port: int, timeout_s: float = 60) -> None:
        self.socket = socket.create_connection(("127.0.0.1", port), timeout_s)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.cancel_key = b""
        self.notices: list[SqlError] = []  # of the last result

    def start(self, **settings: str) -> Self:
        self.socket.sendall(startup_packet(PROTOCOL_3_0, **settings))
        self.cancel_key = dict(self.receive_until(b"Z"))[b"K"]
        return self

    def send(self, kind: bytes, body: bytes = b"") -> None:
        self.socket.sendall(frame(kind, body))

    def receive(self) -> Message:
        """Raises ConnectionError if the server ends the session."""
        head = self.reader.read(5)
        size = struct.unpack("!I", head[1:])[0] - 4 if len(head) == 5 else -1
        body = self.reader.read(max(size, 0))
        if len(body) != size:
            raise ConnectionError("the server closed the connection")
        if head[:1] == b"E" and SqlError(body).fields["S"] == "FATAL":
            raise ConnectionError(f"the server ended the session: {SqlError(body)}")
        return head[:1], body

    def receive_until(self, last: bytes) -> list[Message]:
        messages = [self.receive()]
        while messages[-1][0] != last:
            messages.append(self.receive())
        return messages

    def query(self, sql: str, copy_in: bytes = b"") -> list[Row]:
        self.send(b"Q", sql.encode() + b"\0")
        return self.result(copy_in)

    def result(self, copy_in: bytes = b"") -> list[Row]:
        """The rows up to ReadyForQuery; a line of COPY is one value. Raises SqlError for an error."""
        rows: list[Row] = []
        error = None
        self.notices = []
        while (message := self.receive())[0] != b"Z":
            kind, body = message
            if kind == b"D":
                rows.append(decode_row(body))
            elif kind == b"d":
                rows.append([body.decode(errors="replace").removesuffix("\n")])
            elif kind == b"E":
                error = SqlError(body)
            elif kind == b"N":
                self.notices.append(SqlError(body))
            elif kind == b"G":
                for start in range(0, len(copy_in), COPY_CHUNK_BYTES):
                    self.send(b"d", copy_in[start : start + COPY_CHUNK_BYTES])
                self.send(b"c")
        if error:
            raise error
        return rows

    def close(self) -> None:
        self.reader.close()
        self.socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
