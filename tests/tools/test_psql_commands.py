import subprocess

import pytest


def psql(target, command):
    result = subprocess.run(
        ["psql", "-X", target.url, "-c", command], capture_output=True, text=True, timeout=60
    )
    assert result.stderr == ""
    return result.stdout


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (r"\d", "cheap"),
        (r"\dt", 'Odd "name'),
        (r"\dt ord*", "orders"),
        (r"\dv", "cheap"),
        (r"\di", "orders_pkey"),
        (r"\df", "x integer"),
        (r"\dp", "orders"),
        (r"\d orders", '"by_note" btree (note, at DESC)'),
        (r'\d public."Odd ""name"', "double precision"),
        (r"\d cheap", "numeric(10,2)"),
        (r"\d orders_pkey", "primary key, btree"),
        (r"\l weir", "UTF8"),
    ],
)
def test_a_command_prints_what_it_does_for_postgresql(same, command, shown):
    assert shown in same(lambda target: psql(target, command))


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (r"\dn+ shop", "Sales"),
        (r"\dt shop.*", "items"),
        (r"\d shop.items", "items_pkey"),
        ("SELECT col_description('shop.items'::regclass, 2), 'shop.items'::regclass", "In cents"),
        (
            "SET search_path TO shop, public; SELECT current_schemas(true), 'shop.items'::regclass",
            "shop,public",
        ),
        (
            "SELECT table_schema FROM information_schema.key_column_usage WHERE table_name = 'items'",
            "shop",
        ),
    ],
)
def test_schemas_and_comments_are_shown_as_for_postgresql(same, command, shown):
    def look(target):
        target.query("""CREATE SCHEMA shop; CREATE TABLE shop.items (id INT PRIMARY KEY, price INT);
                        COMMENT ON SCHEMA shop IS 'Sales';
                        COMMENT ON COLUMN shop.items.price IS 'In cents'""")
        try:
            return psql(target, command)
        finally:
            target.query("DROP SCHEMA shop CASCADE")

    assert shown in same(look)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (r"\dt+", "stream"),
        (r"\d clicks", "generated always as ((lower(page))) stored"),
        (r"\dm", "busy"),
        (r"\d+ busy", "SELECT count(*) FROM clicks [ROWS 10];"),
        (r"\d+ cheap", "WHERE price < 10;"),
        (r"\d+ orders", "Access method: heap"),
        (r"\dv weir.*", "queries"),
        (r"\dn", "public"),
        (r"\du", "Superuser"),
        (r"\l+", "pg_default"),
        (r"\dx", "(0 rows)"),
    ],
)
def test_a_command_shows_what_is_weirs_own(weir, command, shown):
    weir.query("""CREATE STREAM clicks (page TEXT, low TEXT AS (lower(page)));
                  CREATE MATERIALIZED VIEW busy AS SELECT count(*) FROM clicks [ROWS 10]""")
    assert shown in psql(weir, command)
