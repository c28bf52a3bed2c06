"""The cases of a .test file.

Records are separated by blank lines, and `#` starts a comment line. A record's statements end with `;` at the
end of a line and are sent one by one; each must give the expected result.

    case NAME                       starts a case, on an empty database
    statement                       must succeed
    error WORD ...                  must fail, with each word in its SQLSTATE, message, detail or hint;
                                    a word ^TEXT says that its position is where TEXT starts
    notice WORD ...                 must succeed, with each word in its notices
    query [rowsort], ----, rows     values in text form joined by ` | `; NULL; (empty); fractions within 1e-9
    changes, ----, steps            runs SUBSCRIBE <text> FROM START UNTIL NOW; a line a step, in any order
                                    within it: `@7 -(a, 1) +(a, 2)`. @* is any time, and @NULL marks the
                                    initial contents.
    copy FILE                       a COPY ... FROM STDIN that is fed with the file
    restart                         kill -9, and a start on the same data

The lines after `----` in a statement, error or notice record are the input of its COPY ... FROM STDIN.

$DATA stands for the data folder, which is also the server's --file-root.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

from support.programs import Server
from support.results import Mismatch, check_changes, check_rows
from support.wire import Connection, SqlError

KINDS = ("statement", "error", "notice", "query", "changes", "copy", "restart")


@dataclass
class Record:
    line: int
    kind: str
    argument: str
    body: list[str]
    expected: list[str]

    def statements(self) -> list[str]:
        parts = re.split(r";[ \t]*$", "\n".join(self.body), flags=re.MULTILINE)
        return [sql.strip() for sql in parts if sql.strip()]

    def copy_input(self) -> bytes:
        if self.kind == "copy":
            return Path(self.argument).read_bytes()
        return "".join(f"{line}\n" for line in self.expected).encode()

    def check_all(self, connection: Connection) -> None:
        for sql in self.statements():
            try:
                self.check(sql, connection)
            except (Mismatch, SqlError, OSError, ValueError) as error:
                raise Mismatch(f"line {self.line}: {' '.join(sql.split())[:160]}\n    {error}") from None

    def check(self, sql: str, connection: Connection) -> None:
        if self.kind == "error":
            try:
                connection.query(sql, self.copy_input())
            except SqlError as error:
                check_error(self.argument.split(), sql, error)
            else:
                raise Mismatch("expected an error")
        elif self.kind == "changes":
            check_changes(self.expected, connection.query(f"SUBSCRIBE {sql} FROM START UNTIL NOW"))
        elif self.kind == "query":
            check_rows(self.expected, connection.query(sql), any_order=self.argument == "rowsort")
        else:
            connection.query(sql, self.copy_input())
        if self.kind == "notice":
            check_words(self.argument.split(), " ".join(map(str, connection.notices)))


def check_words(words: list[str], text: str) -> None:
    if missing := [word for word in words if word.lower() not in text.lower()]:
        raise Mismatch(f"expected {missing} in: {text}")


def check_error(words: list[str], sql: str, error: SqlError) -> None:
    if error.code.startswith("XX"):
        raise Mismatch(f"an internal error: {error}")
    check_words([word for word in words if not word.startswith("^")], str(error))
    pointed_at = sql[int(error.fields["P"]) - 1 :] if "P" in error.fields else None
    for word in words:
        if word.startswith("^") and not (pointed_at or "").startswith(word[1:]):
            raise Mismatch(f"expected the position of {word[1:]}, got that of {pointed_at}: {error}")


@dataclass
class Case:
    name: str
    records: list[Record] = field(default_factory=list)

    def restarts(self) -> bool:
        return any(record.kind == "restart" for record in self.records)

    def run(self, server: Server, crashes: bool = False, kind: type[Connection] = Connection) -> None:
        """`crashes` kills the server after each write, and every other time just after a checkpoint."""
        connection = server.connect(kind)
        try:
            for number, record in enumerate(self.records):
                record.check_all(connection)
                if record.kind == "restart" or (crashes and record.kind in ("statement", "copy")):
                    if record.kind != "restart" and number % 2:
                        connection.query("CHECKPOINT")
                    connection.close()
                    server.restart()
                    connection = server.connect(kind)
        finally:
            connection.close()


def read_cases(path: Path, data: Path) -> list[Case]:
    cases: list[Case] = []
    block: list[tuple[int, str]] = []
    lines = path.read_text(encoding="utf-8").replace("$DATA", str(data)).split("\n")
    for number, line in enumerate([*lines, ""], 1):
        if line.strip() and not line.startswith("#"):
            block.append((number, line))
        elif block and not line.strip():
            first_line, heading = block[0]
            kind, _, argument = heading.partition(" ")
            rest = [text for _, text in block[1:]]
            cut = rest.index("----") if "----" in rest else len(rest)
            if kind == "case" and not rest:
                cases.append(Case(f"{path.name}: {argument}"))
            elif kind in KINDS and cases and (cut > 0) == (kind != "restart"):
                cases[-1].records.append(Record(first_line, kind, argument, rest[:cut], rest[cut + 1 :]))
            else:
                raise SystemExit(f"{path}:{first_line}: not a record: {heading}")
            block = []
    return cases
