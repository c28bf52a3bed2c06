"""Queries that Weir 0.1 stored follow today's rules from the upgrade on.

The folder is what tests/stored/make_rules.sql left on that version. It must never be made by a later one.
"""

import collections
import re
import shutil
import time

import pytest

from support.programs import ROOT, TIMEOUT_S, Server
from support.wire import SqlError

STORED = ROOT / "tests/stored"

# They take back rows from before the upgrade, and add others that tie with them.
CHANGES = [
    "SELECT 'no change yet'",
    "INSERT INTO t VALUES (6, '9', '{1.00}'), (7, '15', '{2.0}')",
    "INSERT INTO s VALUES ('p', 6, 8.0, '9.0', 6), ('r', 7, 9, '9', 12), ('q', 8, 10, '9.0', 12)",
    "DELETE FROM t WHERE id IN (2, 3)",
    "INSERT INTO u VALUES (4), (5)",
    "INSERT INTO s VALUES ('p', 9, 11, '\"a\"', 15), ('z', 1, 11.0, '7', 14), ('z', 2, 12, '7.0', 13)",
    "UPDATE divisors SET d = 2 WHERE id IN (2, 4)",
    "DELETE FROM divisors WHERE id = 3",
    "DELETE FROM t WHERE id = 7",
    "ADVANCE STREAM s TO 40",
]

# Streams keep the rows that they gave before the upgrade. These are the rows that only the old rules gave,
# and those that only today's would have.
EMITTED_BEFORE = {
    "batches": ([["p", "0", None]], []),
    "hopping": ([["p", "-5", "0", None]], []),
    "running": ([["3", "4"]], [["3", "6"]]),
    "json_nines": ([], [["3"], ["8"]]),
    "json_matches": ([["1", "5"], ["3", "6"]], [["1", "3"], ["3", "5"]]),
}

# What was aggregated of a stream stays as it was. These are the views' rows after the last change.
AGGREGATED_BEFORE = {
    "bars": [["0", "1", "2"], ["10", "7", "9"]],
    "counted_stream": [["7"]],
    "json_stream_kinds": [["5"]],
}

# Today's server refuses these as they are written, or reads their names otherwise.
OLD_MEANINGS = {
    "renamed": [["1"], ["4"], ["5"]],
    "own_types": [["7"]],
    "own_function": [["101"], ["103"], ["104"], ["105"]],
    "miscounted": [["4"]],
    "deep": [["13"]],
}


def upgraded(tmp_path):
    data = shutil.copytree(STORED / "format-1-rules", tmp_path / "data")
    return Server("--threads=2", "--file-root", str(tmp_path), data=data)


def outcome(connection, view):
    """The view's rows, or the SQLSTATE of its error."""
    try:
        return sorted(connection.query(f"SELECT * FROM {view}"), key=str)
    except SqlError as error:
        return error.code


def outcomes(connection, views):
    return {view: outcome(connection, view) for view in views}


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """What each view holds after each change, on a server that has run the whole script by today's rules."""
    script = re.sub(r"^--.*\n", "", (STORED / "make_rules.sql").read_text(), flags=re.M)
    views = set(re.findall(r"MATERIALIZED VIEW (\w+)", script)) - OLD_MEANINGS.keys()
    left_out = re.compile(rf"\b({'|'.join(OLD_MEANINGS)}|FUNCTION|SINK|CHECKPOINT)\b")
    with Server() as server, server.connect() as connection:
        for statement in script.split(";\n")[:-1]:
            if not left_out.search(statement):
                connection.query(statement)
        steps = []
        for change in CHANGES:
            connection.query(change)
            steps.append(outcomes(connection, views))
        return steps


@pytest.mark.parametrize("saves_again", [False, True])
def test_stored_queries_give_the_answers_of_todays_rules(tmp_path, expected, saves_again):
    exact = expected[0].keys() - {*EMITTED_BEFORE, *AGGREGATED_BEFORE, "leader_name", "json_last"}
    with upgraded(tmp_path) as server:
        if saves_again:
            with server.connect() as connection:
                connection.query("CHECKPOINT")
            server.restart()
        with server.connect() as connection:
            for change, views in zip(CHANGES, expected, strict=True):
                connection.query(change)
                assert outcomes(connection, exact) == {view: views[view] for view in exact}, change
            # The old state does not say which of two partitions that have become one had the later row.
            assert outcome(connection, "json_last") == expected[-1]["json_last"]
            for view, (only_old, only_new) in EMITTED_BEFORE.items():
                assert sorted(outcome(connection, view) + only_new, key=str) == sorted(
                    expected[-1][view] + only_old, key=str
                ), view
            assert outcomes(connection, AGGREGATED_BEFORE) == AGGREGATED_BEFORE
            assert outcomes(connection, OLD_MEANINGS) == OLD_MEANINGS


def test_a_row_that_failed_before_the_upgrade_blocks_its_view_until_it_is_mended(tmp_path):
    with upgraded(tmp_path) as server, server.connect() as connection:
        assert outcome(connection, "quotients") == "22012"
        connection.query("DELETE FROM divisors WHERE d = 0")
        assert outcome(connection, "quotients") == [["1", "4"], ["3", "12"], ["4", "1"]]


def test_a_query_whose_state_lacks_what_it_needs_fails_alone_until_it_is_replaced(tmp_path):
    with upgraded(tmp_path) as server, server.connect() as connection:
        with pytest.raises(SqlError, match="55000.*Weir 0.1.*CREATE OR REPLACE"):
            connection.query("SELECT * FROM leader_name")
        connection.query(
            "CREATE OR REPLACE MATERIALIZED VIEW leader_name WITH (start = 'now') "
            "AS SELECT k FROM totals LIMIT 1"
        )
        connection.query("INSERT INTO s VALUES ('a', 1, 1, '1', 20), ('b', 2, 1, '1', 21)")
        assert outcome(connection, "leader_name") == [["b"]]


def test_a_sink_takes_back_the_rows_that_only_the_old_rules_gave(tmp_path):
    written = {"top.csv": "weir_diff,id\n1,1\n", "large.csv": "weir_diff,id\n1,1\n1,2\n1,5\n"}
    for name, text in written.items():
        (tmp_path / name).write_text(text)

    def contents(name):
        copies = collections.Counter()
        for line in (tmp_path / name).read_text().splitlines()[1:]:
            diff, _, row = line.partition(",")
            copies[row] += int(diff)
        return {row: count for row, count in copies.items() if count != 0}

    with upgraded(tmp_path) as server, server.connect() as connection:
        connection.query("INSERT INTO t VALUES (8, '100', NULL)")
        deadline = time.monotonic() + TIMEOUT_S
        while not all("8" in contents(name) for name in written) and time.monotonic() < deadline:
            time.sleep(0.02)
    assert contents("top.csv") == {"8": 1}
    assert contents("large.csv") == {"3": 1, "8": 1}
