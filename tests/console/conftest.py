import shutil
import socket

import pytest
from browser import Console
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from support.chromium import FLAGS
from support.programs import Server


@pytest.fixture(scope="session")
def chromium():
    options = webdriver.ChromeOptions()
    for flag in FLAGS:
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


@pytest.fixture
def server(tmp_path):
    """It keeps its data and its HTTP port when it is started again."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    with Server("--http-port", str(port), "--threads", "2", data=tmp_path / "data") as running:
        yield running


@pytest.fixture
def console(chromium, server, tmp_path):
    """The console of a new server. A script error, or a breach of the page's policy, fails the test."""
    page = Console(chromium, server, tmp_path)
    yield page
    chromium.get("about:blank")
    chromium.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    # The browser also logs each 4xx answer and failed connection, which tests of errors bring about.
    log = chromium.get_log("browser")
    errors = [entry for entry in log if entry["level"] == "SEVERE" and entry["source"] != "network"]
    assert [entry for entry in errors if "WebSocket connection" not in entry["message"]] == []
