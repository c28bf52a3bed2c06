import asyncio
from datetime import timedelta

import asyncpg
import pytest

from samples import CREATE_SAMPLES, CREATE_TOTAL, NULLS, SELECT_SAMPLES, VALUES, insert_samples

SECOND = timedelta(seconds=1)


def run(server, scenario):
    async def connected():
        connection = await asyncpg.connect(server.url)
        try:
            return await asyncio.wait_for(scenario(connection), 60)
        finally:
            await connection.close()

    return asyncio.run(connected())


def test_every_type_goes_in_as_a_parameter_and_comes_back(server):
    async def scenario(connection):
        await connection.execute(CREATE_SAMPLES)
        await connection.executemany(insert_samples("${}"), [VALUES, NULLS])
        return await connection.fetch(SELECT_SAMPLES)

    assert [list(row) for row in run(server, scenario)] == [VALUES, NULLS]


def test_every_type_goes_in_by_binary_copy(server):
    async def scenario(connection):
        await connection.execute(CREATE_SAMPLES)
        assert await connection.copy_records_to_table("samples", records=[VALUES, NULLS]) == "COPY 2"
        return await connection.fetch(SELECT_SAMPLES)

    assert [list(row) for row in run(server, scenario)] == [VALUES, NULLS]


def test_a_subscription_is_live_and_can_be_canceled(server, raw):
    async def scenario(connection):
        with pytest.raises(asyncio.TimeoutError):
            async with connection.transaction():
                cursor = await connection.cursor("SUBSCRIBE total")
                assert (await cursor.fetchrow())["n"] == 0
                raw.query("INSERT INTO s VALUES (7)")
                assert [(row["weir_diff"], row["n"]) for row in await cursor.fetch(2)] == [(-1, 0), (1, 1)]
                await cursor.fetchrow(timeout=0.1)
        return await connection.fetchval("SELECT 1")

    raw.query(CREATE_TOTAL)
    assert run(server, scenario) == 1


def test_a_pool_resets_a_connection_between_users(server):
    async def scenario():
        async with asyncpg.create_pool(server.url, min_size=1, max_size=1) as pool:
            await pool.execute("SET TIME ZONE 'Asia/Tokyo'")
            return await pool.fetchval("SHOW timezone")

    assert asyncio.run(scenario()) == "UTC"


@pytest.mark.parametrize(
    ("sql", "values", "expected"),
    [
        ("SELECT sum(v) FROM s [TUMBLE $1 OFFSET $2]", [10 * SECOND, 2 * SECOND], [1, 6]),
        ("SELECT sum(v) FROM s [RANGE $1 SLIDE $2]", [20 * SECOND, 10 * SECOND], [3, 7, 4]),
        ("SELECT sum(v) FROM s [SESSION $1 WHERE v <> $2]", [9 * SECOND, 2], [1, 4]),
        ("SELECT sum(v) FROM s [ROWS $1 SLIDE $2]", [2, 1], [1, 3, 6]),
        ("SELECT sum(v) FROM s WINDOW TUMBLING (SIZE $1)", [10 * SECOND], [3, 4]),
        ("SELECT sum(v) FROM s [TUMBLE $1] EMIT EVERY $2 ROWS ACCUMULATING", [10 * SECOND, 1], [1, 3, 4]),
        (
            "SELECT sum(v) FROM s [TUMBLE $1] EMIT EVERY $1 ALLOW LATENESS $1 DISCARDING",
            [10 * SECOND],
            [3, 4],
        ),
        ("SELECT sum(v) OVER (ORDER BY ts RANGE $1 PRECEDING) FROM s", [5 * SECOND], [1, 3, 4]),
        ("SELECT sum(v) OVER (ORDER BY ts ROWS $1 PRECEDING) FROM s", [1], [1, 3, 6]),
        ("SELECT sum(v) OVER (ORDER BY v RANGE $1 PRECEDING) FROM s ORDER BY v", [1], [1, 3, 4]),
        ("SELECT lag(v, $1, $2) OVER (ORDER BY ts) FROM s", [2, -1], [-1, -1, 1]),
        ("SELECT ntile($1) OVER (ORDER BY v) FROM s ORDER BY v", [2], [1, 1, 2]),
        ("SELECT v FROM s QUALIFY row_number() OVER (ORDER BY v DESC) <= $1", [1], [4]),
        ("SELECT g FROM s, generate_series(v, $1) AS g", [2], [1, 2, 2]),
        ("SELECT (SELECT count(*) FROM s AS x WHERE x.v > s.v + $1) FROM s", [1], [1, 1, 0]),
        ("SELECT twice($1)", [4], [8]),
        (
            "SELECT b.v FROM s AS a LEFT JOIN s AS b ON b.ts > a.ts AND b.ts <= a.ts + $1::interval",
            [5 * SECOND],
            [2, None, None],
        ),
    ],
)
def test_parameters_stand_in_windows_triggers_and_frames(server, sql, values, expected):
    async def scenario(connection):
        await connection.execute("""
            CREATE FUNCTION twice(x INT) RETURNS INT RETURN 2 * x;
            CREATE STREAM s (v INT, ts TIMESTAMP, WATERMARK FOR ts AS ts);
            INSERT INTO s
            VALUES (1, '2025-01-01 00:00:01'), (2, '2025-01-01 00:00:04'), (4, '2025-01-01 00:00:11')
        """)
        return await connection.fetch(sql, *values)

    assert [row[0] for row in run(server, scenario)] == expected
