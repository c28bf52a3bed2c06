from contextlib import ExitStack

import pytest

from support.programs import Server


@pytest.fixture(scope="module")
def connections():
    """To a server for each batch size."""
    with ExitStack() as stack:
        servers = {rows: stack.enter_context(Server("--set", f"batch_rows={rows}")) for rows in (1, 7, 4096)}
        yield {rows: stack.enter_context(server.connect()) for rows, server in servers.items()}
