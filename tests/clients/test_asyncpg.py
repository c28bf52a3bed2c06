import asyncio

import asyncpg
import pytest

from samples import CREATE_SAMPLES, CREATE_TOTAL, NULLS, SELECT_SAMPLES, VALUES, insert_samples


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
