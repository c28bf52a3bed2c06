"""The examples of the connectors' pages, against the systems that they name."""

import shutil

import pytest

from helpers import Receiver, Topic
from support.pages import read_page
from support.programs import ROOT


@pytest.mark.parametrize("path", sorted((ROOT / "docs/connectors").glob("*.md")), ids=lambda path: path.stem)
def test_page(path, request, start, monkeypatch):
    if path.stem == "kafka":
        kafka = request.getfixturevalue("kafka")
        monkeypatch.setenv("KAFKA_BROKERS", kafka.address)
        for name in ("orders", "totals"):
            Topic(kafka, name=name)
    if path.stem == "postgres":
        monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres").url)
        request.getfixturevalue("database")("CREATE TABLE totals (city TEXT PRIMARY KEY, total NUMERIC)")
    with Receiver() as receiver:
        monkeypatch.setenv("HOOK_URL", receiver.url)
        weir = start()
        shutil.copytree(ROOT / "connectors/samples", weir.files / "connectors/samples")
        page = read_page(path)
        assert page.examples
        page.run(weir.server)
