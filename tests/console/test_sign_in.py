"""Signing in and out, and what a role is offered."""

from support.chromium import eventually

ROLES = """CREATE STREAM s (n INT); INSERT INTO s VALUES (1);
CREATE MATERIALIZED VIEW v AS SELECT count(*) FROM s;
CREATE ROLE guest LOGIN PASSWORD 'visitor'; GRANT SELECT ON s TO guest; GRANT SELECT ON v TO guest;
ALTER ROLE weir PASSWORD 'sesame'"""


def test_a_role_signs_in_sees_its_name_and_signs_out(console):
    assert console.texts("#account > *") == ["weir"]
    console.sql(ROLES)
    console.sign_in("weir", "wrong")
    console.sees("#sign-in .error", "password")
    assert console.texts("main, nav") == []
    console.sign_in("weir", "sesame")
    eventually(lambda: console.texts("#account > *"), ["weir", "Sign out"])
    console.run("SELECT 'private'")
    console.driver.refresh()
    console.run("SUBSCRIBE s")
    eventually(console.rows, [["1"]])

    token = console.script("return localStorage.token")
    console.click("Sign out")
    console.find("#sign-in form")
    assert "private" not in console.script("return JSON.stringify([localStorage, sessionStorage])")
    console.script("localStorage.token = arguments[0]", token)
    console.driver.refresh()
    console.sign_in("guest", "visitor")
    eventually(lambda: console.texts("#role"), ["guest"])


def test_a_role_is_offered_only_what_it_may_do(console):
    def controls():
        return console.texts("main :is(button, h2)")

    console.sql(ROLES)
    console.sign_in("guest", "visitor")
    eventually(lambda: console.texts("#role"), ["guest"])
    console.run("CREATE MATERIALIZED VIEW own AS SELECT max(n) FROM s")

    console.visit("queries", "own")
    eventually(controls, lambda labels: {"Pause", "Set"} <= set(labels))
    console.visit("queries", "v")
    console.sees(".controls .badge", "running")
    assert not {"Pause", "Set"} & set(controls())
    console.visit("catalog", "s")
    eventually(controls, ["Catalog", "s", "Watch its rows"])
    assert "Rejected" not in console.texts("nav a")
    console.visit("settings")
    eventually(controls, ["The server's settings"])
    for page, text in (("pipeline", "3 objects"), ("streams", "No connector")):
        console.visit(page)
        console.sees("main :is(.summary, .empty)", text)
        assert console.texts(".error") == []


def test_after_a_restart_a_role_signs_in_again_and_its_result_goes_on(console, server):
    console.run("CREATE TABLE t (n INT)")
    console.sql("INSERT INTO t VALUES (1); ALTER ROLE weir PASSWORD 'sesame'")
    console.sign_in("weir", "sesame")
    console.sees_state("live")
    server.restart()
    console.sees("#sign-in", "restarted")
    console.sign_in("weir", "sesame")
    console.sees_state("live")
    console.run("INSERT INTO t VALUES (2)")
    eventually(console.column, ["1", "2"])
