"""The program of a tournament entry: one player or the coach, with the orders that lie beside it.

player HOST NUM    # NUM is 1 to 11, or 12 for the coach
player --compile   # fills the entry's cache of compiled code
"""

import gc
import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.files import parse_json, read_text
from nashwire_schemas.leftovers import temporary_folder

if TYPE_CHECKING:
    from nashwire_schemas.messages import Json

ORDERS, CACHE, COMPILE = "team.json", "compiled", "--compile"
_CODE = f"{CACHE}/*/*.nb?"
_MAX_ORDERS_BYTES = 64 * 2**20
COACH = 12
JOIN_SECONDS = 120.0
# Machine code for any CPU of the architecture, and no idle threads.
_ENVIRONMENT = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "OPENBLAS_NUM_THREADS": "1"}

Result = TypeVar("Result")


def write_orders(folder: Path, orders: "Json") -> None:
    (folder / ORDERS).write_text(json.dumps(orders | {"checksum": _checksum(orders)}))


def read_orders(folder: Path) -> "Json":
    """Raises `InputError` if they are damaged. Orders that were edited by hand have no checksum."""
    path = folder / ORDERS
    orders = parse_json(read_text(path, _MAX_ORDERS_BYTES), str(path))
    if not isinstance(orders, dict) or orders.pop("checksum", None) not in (None, _checksum(orders)):
        raise InputError(
            f"{path} is damaged: it does not match its checksum. Make the entry again or, if you changed the file on "
            'purpose, remove its "checksum"'
        )
    return orders


def _checksum(orders: "Json") -> str:
    """The SHA-256 of what the orders say, in any layout or order of keys."""
    return hashlib.sha256(json.dumps(orders, sort_keys=True).encode()).hexdigest()


def _load(cache: Path, orders: "Json") -> None:
    """Load a player's compiled code from this cache, or else compile it. Numba must not have been imported yet."""
    os.environ.update(_ENVIRONMENT, NASHWIRE_CACHE=str(cache))
    from nashwire_agents.rcss import perception
    from nashwire_agents.rcss.player import Footballer

    perception.prepare()
    Footballer(orders["team"], "(init l 1 before_kick_off)", orders["briefing"], orders["share"])


def _patiently(join: Callable[[], Result]) -> Result:
    """Try until the server is there, and for the coach, until its team is."""
    deadline = time.monotonic() + JOIN_SECONDS
    while True:
        try:
            return join()
        except NashwireError as error:
            if time.monotonic() > deadline or (isinstance(error, InputError) and "no_such_team" not in str(error)):
                raise
        time.sleep(0.2)


def take_part(host: str, number: int, orders: "Json") -> "Json":
    """Join, and play or coach until the match is over. Gives the client's report."""
    from nashwire_agents.rcss import connection
    from nashwire_agents.rcss.coach import OnlineCoach

    team = orders["team"]
    if number == COACH:
        server, coach = _patiently(lambda: connection.join(host, orders["coach_port"], team)), OnlineCoach(team)
        with server.socket:
            connection.advise(server, coach)
        return {"team": team, "substitutions_left": coach.squad.substitutions_left}

    def join() -> connection.Connection:
        """The server numbers players as they come, and our goalie must be number 1. So each offers to be it."""
        try:
            return connection.join(host, orders["port"], team, goalie=True)
        except InputError:
            return connection.join(host, orders["port"], team)

    server = _patiently(join)
    with server.socket:
        player = connection.footballer(server, team, orders["briefing"], orders["share"])
        gc.freeze()
        connection.play(server, player, lambda: None)
    return {"team": team, "number": player.shirt + 1, "score": player.score, **asdict(player.tally)}


def main(folder: Path, arguments: list[str]) -> None:
    try:
        orders = read_orders(folder)
    except InputError as error:
        sys.exit(f"error: {error}")
    if arguments == [COMPILE]:
        _load(folder / CACHE, orders)
        sys.exit(0 if any(folder.glob(_CODE)) else "error: the compiled code was not kept")
    if len(arguments) != 2 or arguments[1] not in map(str, range(1, COACH + 1)):
        sys.exit(f"error: give the server's host, and a number from 1 to {COACH}")
    with temporary_folder() as cache:  # Numba reads only a cache that it could write to
        for file in folder.glob(_CODE):
            (copy := cache / file.parent.name).mkdir(exist_ok=True)
            shutil.copyfile(file, copy / file.name)
        _load(cache, orders)
    try:
        print(json.dumps(take_part(arguments[0], int(arguments[1]), orders)))
    except NashwireError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    os.chdir(Path(__file__).parent)  # Numba looks for each function's source, which PyInstaller names from here
    main(Path(sys.executable).parents[1], sys.argv[1:])
