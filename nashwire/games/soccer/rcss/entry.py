"""Our team as a folder that a league manager can start, with its own interpreter, libraries and compiled code."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from importlib.metadata import files
from importlib.util import find_spec
from pathlib import Path

import nashwire_agents
import nashwire_games
import nashwire_schemas
from nashwire.games.soccer.rcss.team import Registration, orders_of
from nashwire_agents.rcss import entrant
from nashwire_games.interface import Arrays, Game
from nashwire_schemas.errors import InputError, PeerError
from nashwire_schemas.leftovers import process_group, temporary_folder

SCRIPTS = {
    "start": """#!/bin/sh
# Starts one client: 1 is the goalie, 2 to 11 are the other players, and 12 is the coach.
[ $# -ge 3 ] || { echo "usage: start HOST BASEDIR NUM" >&2; exit 2; }
exec "$2/bin/player" "$1" "$3"
""",
    "start-all": """#!/bin/sh
# Starts all twelve clients on this machine, and waits for them. Usage: start-all [HOST]
here=$(dirname "$0")
for number in 1 2 3 4 5 6 7 8 9 10 11 12; do
    "$here/start" "${1:-127.0.0.1}" "$here" $number &
    clients="$clients $!"
done
status=0
for client in $clients; do wait $client || status=1; done
exit $status
""",
    "kill": """#!/bin/sh
# Ends the processes on this machine that run this folder's program, and no others.
program=$(dirname "$0")/bin/player
for process in /proc/[0-9]*; do
    if [ "$process/exe" -ef "$program" ]; then kill "${process#/proc/}" 2>/dev/null; fi
done
exit 0
""",
}
# What the players' libraries would import for other work than ours.
_UNUSED: tuple[str, ...] = ("scipy", "matplotlib", "pandas", "jax", "PIL", "yaml", "charset_normalizer", "IPython")
_UNUSED += ("rich", "pygments", "pytest", "hypothesis", "mypy", "setuptools", "tkinter", "readline", "ssl")


def write_scripts(folder: Path, game: Game, policy: Arrays | None, entry: Registration, country: str) -> None:
    """Write all of an entry but its program."""
    _, briefing, share = orders_of(game, policy, entry)
    orders = {"team": entry.team, "port": entry.port, "coach_port": entry.port_of_coach}
    entrant.write_orders(folder, orders | {"briefing": briefing, "share": share})
    (folder / "team.yml").write_text(f"---\nname: {json.dumps(entry.team)}\ncountry: {json.dumps(country)}\n")
    for name, text in SCRIPTS.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def _freeze(folder: Path, work: Path) -> None:
    """Have PyInstaller gather the program as `bin`. Our sources go with it, as their hash names the cache."""
    options = [f"--exclude-module={name}" for name in _UNUSED]
    # tomli's compiled wheel imports a module with a generated name, which PyInstaller cannot see.
    options += [
        f"--hidden-import={file.name.partition('.')[0]}" for file in files("tomli") or () if file.match("*mypyc*")
    ]
    for package in nashwire_agents, nashwire_games, nashwire_schemas:
        root = Path(package.__path__[0])
        sources = [file for file in root.rglob("*") if file.is_file() and "__pycache__" not in file.parts]
        options += [f"--paths={root.parent}"]
        options += [f"--add-data={file}:{file.parent.relative_to(root.parent)}" for file in sources]
    options += [f"--{name}={work / name}" for name in ("distpath", "workpath", "specpath")]
    _run("PyInstaller", sys.executable, "-m", "PyInstaller", "--name=player", "--noupx", *options, entrant.__file__)
    (work / "distpath/player").rename(folder / "bin")


def _run(name: str, *command: str | Path) -> None:
    with process_group(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        complaint = process.communicate()[1].decode(errors="replace").strip()
    if process.returncode:
        raise PeerError(f"{name} failed. Its output ends: {complaint[-600:]}")


def build(
    folder: Path, game: Game, policy: Arrays | None, entry: Registration, country: str, tell: Callable[[str], None]
) -> int:
    """Make the entry as this new folder, which appears only once it is whole. Gives its size in bytes."""
    if os.path.lexists(folder):
        raise InputError(f"{folder} exists. Remove it, or name a new folder")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with temporary_folder(within=folder.absolute().parent) as work:
            (made := work / "entry").mkdir()
            write_scripts(made, game, policy, entry, country)
            if sys.platform != "linux" or not find_spec("PyInstaller"):
                raise InputError("an entry is made on Linux, by PyInstaller: pip install 'nashwire[tournament]'")
            tell("Gathering Python and the libraries.")
            _freeze(made, work)
            tell("Compiling the players.")
            _run("The entry's program", made / "bin/player", entrant.COMPILE)
            paths = [path for path in (made, *made.rglob("*")) if not path.is_symlink()]
            for path in paths:  # a league manager runs it as another user
                path.chmod(0o755 if os.access(path, os.X_OK) else 0o644)
            size = sum(path.stat().st_size for path in paths)
            made.rename(folder)
    except OSError as error:
        raise InputError(f"{folder} cannot be written: {error.strerror}. Make room there, or name another") from None
    return size
