"""Lays out a section's tables. They are Markdown, padded so that they also read well on a terminal."""

from collections.abc import Sequence

from section import Column, Figures, Results, Table

LEAST_WIDTH = 7


def cell(column: Column, figures: Figures) -> str:
    try:
        return column.text(figures)
    except KeyError:
        return "-"  # not measured


class Layout:
    """The widths come from the headings, so that a row can be printed before the next is measured."""

    def __init__(self, table: Table, cases: Sequence[str]) -> None:
        self._table = table
        self._first_width = max(map(len, [table.first_heading, *cases]))
        self._widths = [max(len(column.heading), LEAST_WIDTH) for column in table.columns]

    def _line(self, first: str, cells: list[str]) -> str:
        padded = [text.rjust(width) for text, width in zip(cells, self._widths, strict=True)]
        return f"| {' | '.join([first.ljust(self._first_width), *padded])} |"

    def head(self) -> str:
        headings = self._line(self._table.first_heading, [column.heading for column in self._table.columns])
        rule = self._line("-" * self._first_width, [":".rjust(width, "-") for width in self._widths])
        return f"\n### {self._table.title}\n\n{headings}\n{rule}"

    def row(self, case: str, figures: Figures) -> str:
        return self._line(case, [cell(column, figures) for column in self._table.columns])


def summary_lines(table: Table, results: Results) -> list[str]:
    lines = [f"- {line}." for line in table.summaries(results)]
    return ["", *lines] if lines else []


def failure_lines(results: Results) -> list[str]:
    lines = [
        f"- {case} FAILED: {figures['failure']}" for case, figures in results.items() if "failure" in figures
    ]
    return ["", *lines] if lines else []


def whole_table(table: Table, results: Results) -> str:
    layout = Layout(table, list(results))
    rows = [layout.row(case, figures) for case, figures in results.items()]
    return "\n".join([layout.head(), *rows, *summary_lines(table, results)])
