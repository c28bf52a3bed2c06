"""Runs weir-server and weir: those in $WEIR_BIN, or else those of the release build."""

import os
import re
import select
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from support.wire import Connection

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("WEIR_BIN", ROOT / "build/release/bin")).resolve()
IS_SANITIZED = BIN.parent.name in ("sanitize", "races")
TIMEOUT_S = 240 if IS_SANITIZED else 60  # TSan makes deeply nested statements a hundred times slower


class Server:
    """A server on a free loopback port, with its data in memory or in the folder `data`.

    Leaving its `with` block stops it, and raises unless it exits with 0: a sanitizer's report fails a test.
    """

    def __init__(
        self,
        *flags: str,
        launcher: Sequence[str] = (),
        data: Path | None = None,
        password: str = "",
        programs: Path = BIN,
    ) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (closed by __exit__)
        storage = ["--data", str(data)] if data else ["--in-memory"]
        self._command = [*launcher, str(programs / "weir-server"), *storage, "--port", "0", *flags]
        self._password = password
        self.start()

    def start(self) -> None:
        environment = os.environ | {"WEIR_PASSWORD": self._password}
        self.process = subprocess.Popen(
            self._command, stdout=subprocess.PIPE, stderr=self._log, env=environment
        )
        assert self.process.stdout
        with self.process.stdout as output:
            line = output.readline() if select.select([output], [], [], TIMEOUT_S)[0] else b""
            line += output.readline() if line and "--no-http" not in self._command else b""
        found = re.fullmatch(rb"weir listening on (\S+):(\d+)\n(?:console on https?://\1:(\d+)\n)?", line)
        if not found:
            self.stop()
            raise ConnectionError(f"the server's first lines are {line!r}")
        self.port, self.http_port = int(found[2]), int(found[3] or 0)
        self.url = f"postgres://weir@{found[1].decode()}:{self.port}/weir"

    def kill(self) -> None:
        self.process.kill()
        if self.process.wait() != -signal.SIGKILL:
            raise ConnectionError(f"the server had ended by itself:\n{self.log()[-4000:]}")

    def crash(self) -> None:
        """Kills it for good, so that leaving its `with` block has nothing to stop."""
        self.kill()
        self.process.returncode = 0

    def restart(self) -> None:
        """As after a crash. Its port changes."""
        self.kill()
        self.start()

    def freeze(self) -> None:
        """Until it is sent SIGCONT. Its threads can run on for a while after the signal has been sent."""
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def connect(self, kind: type[Connection] = Connection, /, **settings: str) -> Connection:
        return kind(self.port, TIMEOUT_S).start(**settings)

    def log(self) -> str:
        self._log.seek(0)
        return self._log.read().decode(errors="replace")

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self.process.kill()
        if status := self.process.wait():
            raise ConnectionError(f"the server ended with status {status}:\n{self.log()[:4000]}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._log:
            self.stop()


def run_shell(*arguments: str, stdin: str = "", cwd: Path = ROOT) -> subprocess.CompletedProcess[str]:
    command = [str(BIN / "weir"), *arguments]
    return subprocess.run(
        command, input=stdin, cwd=cwd, capture_output=True, encoding="utf-8", timeout=TIMEOUT_S
    )
