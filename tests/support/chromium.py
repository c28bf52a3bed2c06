"""The flags of a headless Chromium that reaches nothing but loopback, and a way to wait for what it shows."""

import os
import time
from collections.abc import Callable
from typing import Any, TypeVar

TIMEOUT_S = 60
FLAGS = (
    "--headless=new",
    "--window-size=1360,900",
    "--disable-dev-shm-usage",
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # as root, it does not start otherwise
)

Value = TypeVar("Value")


def eventually(read: Callable[[], Value], expected: Any = bool, timeout_s: float = TIMEOUT_S) -> Value:
    """Waits until `read()` equals `expected`, or satisfies it if that is a function, and gives the value."""
    holds = expected if callable(expected) else lambda value: value == expected
    deadline = time.monotonic() + timeout_s
    while not holds(value := read()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"expected {expected!r}, but it is still {value!r}")
        time.sleep(0.05)
    return value
