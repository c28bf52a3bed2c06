"""A connection on which every continuous query is registered from its own JSON plan."""

import re
from functools import cached_property

from support.wire import Connection, Row

CREATE = re.compile(
    r"\s*CREATE\s+(?P<kind>MATERIALIZED\s+VIEW|STREAM|TABLE|SINK)\s.*?(?P<options>\bWITH\s*\([^()]*\))?\s*\bAS\s",
    re.IGNORECASE | re.DOTALL,
)
SUBSCRIBE_TO_QUERY = re.compile(r"SUBSCRIBE (\(.*\)) FROM START UNTIL NOW", re.DOTALL)


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class ViaPlans(Connection):
    @cached_property
    def _written(self) -> dict[str, list[Row]]:
        """What SHOW CREATE gave before each query was registered again."""
        return {}

    def query(self, sql: str, copy_in: bytes = b"") -> list[Row]:
        if (shown := re.fullmatch(r"SHOW CREATE (\w+);?", sql.strip())) and f'"{shown[1]}"' in self._written:
            return self._written[f'"{shown[1]}"']
        if subscribed := SUBSCRIBE_TO_QUERY.fullmatch(sql):
            return self._steps_of(subscribed[1])
        if not re.match(r"\s*(CREATE|FROM|PARTITION)\b", sql, re.IGNORECASE):
            return super().query(sql, copy_in)
        before = self._names()
        rows, notices = super().query(sql), self.notices
        written = CREATE.match(sql)
        kind, options = (written["kind"], written["options"] or "") if written else ("STREAM", "")
        for name in self._names() - before:
            plan = self._plan_of(name)
            self._written[name] = super().query(f"SHOW CREATE {name}")
            super().query(f"DROP {kind} {name}")
            super().query(f"CREATE {kind} {name} {options} AS PLAN {plan}")
        self.notices = notices
        return rows

    def _names(self) -> set[str]:
        names = super().query("SELECT name FROM weir.queries")
        return {'"' + name.replace('"', '""') + '"' for (name,) in names if name}

    def _plan_of(self, subject: str) -> str:
        return literal(super().query(f"EXPLAIN (FORMAT json) {subject}")[0][0] or "")

    def _steps_of(self, query: str) -> list[Row]:
        super().query(f"CREATE VIEW planned AS PLAN {self._plan_of(query)}")
        try:
            return super().query("SUBSCRIBE (SELECT * FROM planned) FROM START UNTIL NOW")
        finally:
            super().query("DROP VIEW planned")
