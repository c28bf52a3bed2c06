"""Opens a page in headless Chromium, and runs JavaScript in it through the DevTools protocol."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from engines import Failure
from support.chromium import FLAGS, eventually

# Chromium reads the protocol from descriptor 3, and answers on 4.
LAUNCHER = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", "--remote-debugging-pipe"]
TIMEOUT_S = 900


class Page:
    def __init__(self, browser: subprocess.Popen[bytes], address: str, downloads: str) -> None:
        self._browser = browser
        self._last_id = 0
        self._session: dict[str, str] = {}
        self._call("Browser.setDownloadBehavior", behavior="allow", downloadPath=downloads)
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", **target, flatten=True)
        self._call("Page.navigate", url=address)
        self.wait_for("document.querySelector('.page')")

    def _call(self, method: str, **params: object) -> Any:
        assert self._browser.stdin and self._browser.stdout
        self._last_id += 1
        request = {"id": self._last_id, "method": method, "params": params, **self._session}
        self._browser.stdin.write(json.dumps(request).encode() + b"\0")
        self._browser.stdin.flush()
        text = bytearray()
        while byte := self._browser.stdout.read(1):
            if byte != b"\0":
                text += byte
                continue
            message, text = json.loads(text), bytearray()
            if message.get("id") != self._last_id:
                continue
            if "error" in message:
                raise Failure(f"Chromium refused {method}: {message['error']}")
            return message["result"]
        raise Failure("Chromium has ended")

    def evaluate(self, script: str) -> Any:
        answer = self._call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise Failure(f"{script} threw {answer['result'].get('description')}")
        return answer["result"].get("value")

    def wait_for(self, condition: str) -> None:
        try:
            eventually(lambda: self.evaluate(f"Boolean({condition})"), timeout_s=TIMEOUT_S)
        except TimeoutError:
            raise Failure(f"the page never came to {condition}") from None


@contextmanager
def open_page(address: str) -> Iterator[Page]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = [*LAUNCHER, *FLAGS, f"--user-data-dir={profile}"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
            try:
                yield Page(browser, address, profile)
            finally:
                browser.terminate()
