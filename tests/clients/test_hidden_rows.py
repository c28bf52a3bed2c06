"""A role that may read only a view learns nothing of the rows that the view leaves out."""

import pytest

from support.programs import Server
from support.wire import SqlError

OBJECTS = """
CREATE TABLE pay (id INT, name TEXT);
CREATE TABLE allowed (id INT);
CREATE TABLE mine (n INT);
INSERT INTO pay VALUES (1, '7'), (2, 'secret');
INSERT INTO allowed VALUES (1);
INSERT INTO mine VALUES (7);
CREATE VIEW joined AS SELECT * FROM pay JOIN allowed USING (id);
CREATE VIEW tested AS SELECT * FROM pay WHERE id IN (SELECT id FROM allowed);
CREATE VIEW grouped AS SELECT min(id) AS id, name FROM pay GROUP BY name HAVING min(id) = 1;
CREATE ROLE guest LOGIN;
GRANT SELECT ON joined, tested, grouped, mine TO guest
"""


@pytest.fixture(scope="module")
def guest():
    with Server() as server, server.connect() as owner:
        owner.query(OBJECTS)
        with server.connect(user="guest") as guest:
            yield guest


@pytest.mark.parametrize("view", ["joined", "tested", "grouped"])
@pytest.mark.parametrize(
    "query",
    [
        "SELECT id FROM {} WHERE name::int > 0",
        "SELECT id FROM mine JOIN {} ON name::int > 0 AND n = 7",
        "SELECT n / 7 AS id FROM mine WHERE EXISTS (SELECT 1 FROM {} WHERE name::int > 0 AND id < n)",
    ],
)
def test_a_readers_expression_never_sees_a_hidden_row(guest, view, query):
    sql = query.format(view)
    assert guest.query(sql) == [["1"]]
    guest.query(f"DROP MATERIALIZED VIEW IF EXISTS kept; CREATE MATERIALIZED VIEW kept AS {sql}")
    assert guest.query("SELECT * FROM kept") == [["1"]]


def test_a_row_that_the_view_shows_still_fails(guest):
    with pytest.raises(SqlError, match="22012"):
        guest.query("SELECT id FROM joined WHERE 1 / (id - 1) > 0")
