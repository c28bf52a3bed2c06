from contextlib import ExitStack

import pytest

from support.programs import Server

FLAGS = [
    "--threads=1 --set=batch_rows=1 --set=scheduler=round_robin",
    "--threads=4 --set=batch_rows=7 --set=scheduler=chain --set=quantum=3",
    "--threads=2",
]


@pytest.fixture(scope="module")
def connections():
    """To a server for each set of flags, none of which may change an answer."""
    with ExitStack() as stack:
        servers = {flags: stack.enter_context(Server(*flags.split())) for flags in FLAGS}
        yield {flags: stack.enter_context(server.connect()) for flags, server in servers.items()}
