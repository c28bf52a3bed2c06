"""The examples of a Markdown page.

Each ```sql block is run in the shell, in order, against one server. A ```text block right after it is what
the shell must print, apart from spacing: its results, and then its error if the example is meant to fail.
"""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from support.programs import Server, run_shell
from support.results import Mismatch

EXAMPLE = re.compile(r"^```sql\n(.*?)^```$(?:\s*^```text\n(.*?)^```$)?", re.MULTILINE | re.DOTALL)
ERROR = re.compile(r"^error: .*", re.MULTILINE | re.DOTALL)


def words_by_line(text: str) -> list[list[str]]:
    return [line.split() for line in text.splitlines() if line.strip()]


@dataclass
class Example:
    line: int
    sql: str
    output: str | None

    def run(self, server: Server) -> None:
        try:
            shell = run_shell(server.url, stdin=self.sql)
        except subprocess.TimeoutExpired:
            raise Mismatch(f"line {self.line}: the example does not end") from None
        if shell.returncode != (1 if ERROR.search(self.output or "") else 0):
            raise Mismatch(
                f"line {self.line}: the shell ended with status {shell.returncode}\n{shell.stderr}"
            )
        printed = shell.stdout + "".join(ERROR.findall(shell.stderr))
        if self.output is not None and words_by_line(printed) != words_by_line(self.output):
            raise Mismatch(f"line {self.line}: the shell printed\n{printed}")


@dataclass
class Page:
    name: str
    examples: list[Example]

    def run(self, server: Server) -> None:
        for example in self.examples:
            example.run(server)


def read_page(path: Path) -> Page:
    text = path.read_text(encoding="utf-8")
    found = EXAMPLE.finditer(text)
    return Page(path.name, [Example(text.count("\n", 0, m.start()) + 1, m[1], m[2]) for m in found])
