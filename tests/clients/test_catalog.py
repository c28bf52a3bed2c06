"""What the catalog does across sessions and under connectors, and that SHOW CREATE makes an object again."""

import json

import pytest

from support.programs import Server
from support.wire import SqlError

TABLES = """
    CREATE SCHEMA raw;
    CREATE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
    CREATE STREAM s (k INT, x INT, unused INT);
    CREATE TABLE t (k INT PRIMARY KEY, y INT)"""
ROWS = "INSERT INTO s VALUES (1, 10, 0), (2, 20, 0), (1, 30, 0); INSERT INTO t VALUES (1, 5), (2, 6)"
CHANGES = {
    "names": """ALTER STREAM s RENAME x TO "New x"; ALTER STREAM s RENAME TO events;
                ALTER STREAM events SET SCHEMA raw; ALTER FUNCTION twice RENAME TO doubled""",
    "swaps": """ALTER STREAM s RENAME k TO spare; ALTER STREAM s RENAME x TO k, RENAME spare TO x;
                ALTER TABLE t RENAME TO spare; ALTER STREAM s RENAME TO t; ALTER TABLE spare RENAME TO s""",
    "additions": "ALTER STREAM s ADD y INT DEFAULT 0; ALTER TABLE t ADD x INT DEFAULT 0",
}
PLAN = json.dumps(
    {
        "output": 2,
        "nodes": [
            {"id": 1, "op": "scan", "name": "s"},
            {
                "id": 2,
                "op": "project",
                "input": 1,
                "columns": ["x", {"expr": {"call": "twice", "args": ["k"]}}],
            },
        ],
    }
)
DEFINITIONS = [
    "CREATE VIEW v AS SELECT x, twice(s.k), x::TEXT AS word FROM s ORDER BY x",
    "CREATE VIEW v AS SELECT * FROM s",
    "CREATE VIEW v AS TABLE s",
    "CREATE VIEW v AS SELECT x, y FROM s JOIN t ON s.k = t.k",
    "CREATE VIEW v AS SELECT k, x, y FROM s JOIN t USING (k)",
    "CREATE VIEW v AS WITH events AS (SELECT * FROM s NATURAL JOIN t) SELECT x, y FROM events",
    "CREATE VIEW v AS SELECT y, (SELECT max(x) FROM s q WHERE q.k = t.k) FROM t",
    "CREATE MATERIALIZED VIEW v (a) AS SELECT k, sum(x) FROM s [PARTITION BY k ROWS 1] GROUP BY k",
    "CREATE STREAM v AS SELECT a[0].x, b.x AS next FROM PATTERN (a=s<1:2> -> b=s[x > a.x])",
    "from s[x > 10] select k, x insert into v",
    "from s[x > 10] insert into v",
    f"CREATE VIEW v AS PLAN '{PLAN}'",
]


def code_of(connection, sql):
    with pytest.raises(SqlError) as caught:
        connection.query(sql)
    return caught.value.code


@pytest.fixture(scope="module")
def shared_server():
    with Server() as running:
        yield running


@pytest.fixture
def session(shared_server):
    with shared_server.connect() as connection:
        connection.query("DROP SCHEMA IF EXISTS public, raw CASCADE; CREATE SCHEMA public")
        yield connection


def make_again(session, kind, name, look):
    """Drops an object and runs its SHOW CREATE, after which `look` must give the same rows."""
    before = [session.query(sql) for sql in [*look, f"DESCRIBE {name}"]]
    [(script,)] = session.query(f"SHOW CREATE {name}")
    session.query(f"DROP {kind} {name}")
    session.query(script)
    assert [session.query(sql) for sql in [*look, f"DESCRIBE {name}"]] == before, script
    return script


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("definition", DEFINITIONS)
def test_show_create_makes_a_query_again_after_its_inputs_have_changed(session, definition, change):
    for sql in [TABLES, ROWS, definition]:
        session.query(sql)
    assert session.query("SHOW CREATE v") == [[definition]]
    session.query(CHANGES[change])
    [(kind,)] = session.query("SELECT kind FROM weir.objects WHERE name = 'v'")
    assert session.query("SELECT * FROM v")
    make_again(session, kind, "v", ["SELECT * FROM v ORDER BY 1, 2"])


def test_show_create_puts_new_names_in_place_of_the_old(session):
    session.query(f"{TABLES}; CREATE VIEW v AS SELECT x, twice(s.k) AS d FROM s; {CHANGES['names']}")
    text = 'SELECT "New x" AS x, doubled(events.k) AS d FROM raw.events'
    assert session.query("SHOW CREATE v") == [[f"CREATE VIEW v AS {text}"]]
    assert session.query("SELECT pg_get_viewdef('v')") == [[f" {text};"]]


def test_show_create_makes_an_altered_view_again(session):
    session.query(f"{TABLES}; {ROWS}; CREATE STREAM d (WATERMARK FOR x AS x) AS SELECT k, x::BIGINT FROM s")
    session.query("""ALTER STREAM d RENAME k TO spare, RENAME x TO k, RENAME spare TO x, SET SCHEMA raw;
                     ALTER STREAM raw.d SET WATERMARK FOR k AS k - 7; COMMENT ON COLUMN raw.d.k IS 'time'""")
    look = ["SELECT * FROM raw.d", "SELECT col_description('raw.d'::regclass, 2)"]
    assert "k - 7" in make_again(session, "STREAM", "raw.d", look)


def test_show_create_makes_an_altered_table_again(session):
    session.query(
        f"{TABLES}; CREATE TABLE u (gone INT, k INT PRIMARY KEY, d INT DEFAULT twice(1), c INT AS (k + d))"
    )
    session.query("""ALTER TABLE u DROP gone, ALTER k TYPE BIGINT, RENAME k TO "Key";
                     ALTER TABLE u ADD e TEXT DEFAULT 'it''s';
                     ALTER TABLE u SET (retention = '1 day'); COMMENT ON TABLE u IS 'altered';
                     ALTER FUNCTION twice SET SCHEMA raw""")
    look = [
        'INSERT INTO u ("Key") VALUES (1) RETURNING *',
        "SELECT obj_description('u'::regclass)",
        "TRUNCATE u",
    ]
    assert "retention" in make_again(session, "TABLE", "u", look)


def test_a_schema_has_privileges_of_its_own(server, raw):
    raw.query("""CREATE ROLE guest LOGIN; CREATE SCHEMA a; CREATE TABLE a.t AS SELECT 1 AS x;
                 CREATE VIEW v AS SELECT * FROM a.t; GRANT SELECT ON a.t, v TO guest""")
    with server.connect(user="guest") as guest:
        assert code_of(guest, "SELECT * FROM a.t") == "42501"
        assert code_of(guest, "SET search_path TO a; SELECT * FROM t") == "42P01"
        assert guest.query("SELECT * FROM v") == [["1"]]
        raw.query("GRANT USAGE ON SCHEMA a TO guest")
        assert guest.query("SELECT x, has_schema_privilege('a', 'create') FROM a.t") == [["1", "f"]]
        for sql in [
            "CREATE TABLE a.u (x INT)",
            "DROP SCHEMA a CASCADE",
            "CREATE SCHEMA b AUTHORIZATION weir",
        ]:
            assert code_of(guest, sql) == "42501"
        raw.query("GRANT CREATE ON SCHEMA a TO guest; REVOKE CREATE ON SCHEMA public FROM public")
        guest.query("CREATE TABLE a.u (x INT); CREATE TEMP TABLE scratch (x INT)")
        assert code_of(guest, "ALTER TABLE a.u SET SCHEMA public") == "42501"


def test_a_temporary_table_is_its_sessions_own(server, raw):
    raw.query("CREATE TEMP TABLE t AS SELECT 1 AS x")
    [(schema,)] = raw.query("SELECT pg_my_temp_schema()::regnamespace")
    with server.connect() as other:
        assert other.query("SHOW TABLES") == []
        assert code_of(other, "SELECT * FROM t") == "42P01"
        other.query("CREATE TEMP TABLE t AS SELECT 2 AS x")
        assert code_of(other, f"SELECT * FROM {schema}.t") in ("0A000", "42P01")
        assert other.query("SELECT * FROM t") == [["2"]]
    assert raw.query("SELECT * FROM t") == [["1"]]


def test_others_see_a_transactions_definitions_only_once_it_commits(server, raw):
    raw.query("CREATE TABLE t AS SELECT 1 AS x")
    raw.query("BEGIN; ALTER TABLE t RENAME TO u; CREATE TABLE t AS SELECT 2 AS x")
    with server.connect() as other:
        assert other.query("SELECT * FROM t") == [["1"]]
        raw.query("COMMIT")
        assert other.query("SELECT * FROM t, u") == [["2", "1"]]


def test_columns_change_under_a_connector(tmp_path):
    (tmp_path / "rows.json").write_text('{"a": 1, "b": 2}\n{"a": 3, "b": 4, "c": "given"}\n')
    with Server("--file-root", str(tmp_path)) as server, server.connect() as session:
        session.query("CREATE STREAM s (a INT, b INT) WITH (connector = 'file', path = 'rows.json')")
        session.query("ALTER STREAM s RENAME a TO first, DROP b, ADD c TEXT NOT NULL DEFAULT 'missing'")
        assert session.query("SELECT * FROM s") == [["1", "missing"], ["3", "given"]]
        assert code_of(session, "ALTER STREAM s ADD a INT") == "42701"
        make_again(session, "STREAM", "s", ["SELECT * FROM s"])


def test_a_dropped_column_keeps_its_place_in_lines_with_no_header(tmp_path):
    (tmp_path / "rows.csv").write_text("1,2,3,4\n5,6,7,8\n")
    with Server("--file-root", str(tmp_path)) as server, server.connect() as session:
        session.query("""CREATE STREAM s (a INT, b INT, c INT, d INT)
                         WITH (connector = 'file', path = 'rows.csv', header = false)""")
        session.query("ALTER STREAM s DROP b, DROP d, ADD d INT DEFAULT 0")
        assert session.query("SELECT * FROM s") == [["1", "3", "0"], ["5", "7", "0"]]
        make_again(session, "STREAM", "s", ["SELECT * FROM s"])
