import pytest

from support.programs import Server


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def raw(server):
    with server.connect() as connection:
        yield connection
