"""What each command, API route and Python function costs, on a usual input and on one ten times as large.

docs/performance.md shows a few of the rows.
"""

import argparse

from costs import commands, functions, routes, swarms
from costs.stores import stocks
from rig import Rig
from tables import add_options, publish

PARTS = {"commands": commands, "routes": routes, "python": functions, "swarms": swarms}
SHOWN = {commands: lambda row: tuple(row[:2]) in commands.SHOWN, swarms: lambda row: True}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--server", help="the program rcssserver, without which the RoboCup commands are left out")
    parser.add_argument("--match", default="", metavar="TEXT", help="only the commands and functions with this text")
    add_options(parser, list(PARTS), rounds=1)
    options = parser.parse_args()
    if options.match and options.write:
        parser.error("--write needs whole tables, so leave out --match")
    with Rig() as rig:
        stores = stocks(rig)
        for part in map(PARTS.get, options.only):
            rows = part.rows(rig, stores, options)
            publish(part.HEADING, part.COLUMNS, rows, write=options.write, shown=SHOWN.get(part, lambda row: False))
