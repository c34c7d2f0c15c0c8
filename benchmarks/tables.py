"""Figures as the Markdown tables of docs/performance.md."""

import re
import statistics
import sys
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs/performance.md"


def figure(value):
    """To three digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def spread(values):
    """The median, with the range if there is one."""
    median, low, high = map(figure, (statistics.median(values), min(values), max(values)))
    return median if low == high else f"{median} ({low} to {high})"


def add_options(parser, parts, rounds):
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="which tables to measure")
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--write", action="store_true", help="also put each table under its heading in the docs")


def _table(columns, rows):
    lines = ["| " + " | ".join(row) + " |\n" for row in (columns, *rows)]
    return "".join([lines[0], "|---" * len(columns) + "|\n", *lines[1:]])


def publish(heading, columns, rows, *, write, shown=lambda row: True):
    """Print a table. With `write`, any rows to be `shown` replace the first table under that heading of the page."""
    rows = list(rows)
    print(f"### {heading}\n\n{_table(columns, rows)}", flush=True)
    if write and any(map(shown, rows)):
        table = _table(columns, filter(shown, rows))
        section = rf"(^#+ {re.escape(heading)}\n(?:(?![|#]).*\n)*)(?:\|.*\n)+"
        text, found = re.subn(section, lambda match: match[1] + table, PAGE.read_text(), flags=re.MULTILINE)
        if found != 1:
            sys.exit(f"{PAGE} should have one table under the heading {heading!r}")
        PAGE.write_text(text)
