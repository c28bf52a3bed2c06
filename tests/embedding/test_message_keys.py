from support.libweir import Plan, Team


def test_equal_keys_have_one_spelling():
    plan = Plan("""CREATE STREAM s (k NUMERIC, ts BIGINT, WATERMARK FOR ts AS ts) WITH (header = false);
        CREATE SINK o WITH (connector = 'kafka', brokers = 'b', topic = 't', key = 'k') AS SELECT k FROM s""")
    team = Team(plan, 1)
    team.push("s", b"1.50,1\n1.500,2\n")
    team.end()
    assert team.result == b'{"k":1.5}{"k":1.50}{"k":1.5}{"k":1.500}'
