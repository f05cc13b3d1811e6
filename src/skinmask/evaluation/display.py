"""Tables of scores for terminals and notebooks."""

import math
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple


class Table(NamedTuple):
    """Column names, and rows of cells that `format_cell` accepts."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def format_rows(self) -> list[list[str]]:
        return [[format_cell(value) for value in row] for row in self.rows]

    def to_html(self) -> str:
        def format_row(tag: str, cells: Sequence[str]) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(format_row("td", row) for row in self.format_rows())
        return (
            f"<table><thead>{format_row('th', self.columns)}</thead><tbody>{body}</tbody></table>"
        )


def format_cell(value: Any) -> str:
    """Format text, a number or an interval; None and NaN are empty."""
    if isinstance(value, tuple):
        return " to ".join(filter(None, map(format_cell, value)))
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.3f}"
    return "" if value is None else str(value)
