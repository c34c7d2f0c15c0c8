"""Matches between two teams' start scripts on rcssserver, and their result."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nashwire.experiments.intervals import estimate
from nashwire.games.soccer.rcss import match_runner
from nashwire.games.soccer.rcss.logs import import_log
from nashwire.games.soccer.rcss.troubles import illegal_commands, missed_cycles, two_legged_dashes
from nashwire_schemas.errors import InputError, NashwireError, PeerError
from nashwire_schemas.leftovers import temporary_folder

# The server listens on every interface, so a match gets a network with only loopback. With processes of its own too,
# nothing that a script starts outlives the match, and a script that kills by name reaches nothing else.
ISOLATION = ("unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc")
SETTINGS = {
    "port": "6000",
    "synch_mode": "true",
    "auto_mode": "true",
    "connect_wait": "1000000",
    "game_over_wait": "5",
    "nr_extra_halfs": "0",
    "penalty_shoot_outs": "false",
}
# The game log is imported, and the text log of all commands tells which team was at fault.
_EACH_LOG = {"logging": "true", "log_dir": ".", "log_fixed": "true", "log_fixed_name": "match"}
_EACH_LOG |= {"log_dated": "false", "log_compression": "0"}
_LOGGING = {f"server::{log}_{name}": value for log in ("game", "text") for name, value in _EACH_LOG.items()}
_OPTION = re.compile(r"(?:(server|player)::)?(\w+)=(.*)")
TROUBLES = ("crashes", "illegal_commands", "missed_cycles")


@dataclass(frozen=True)
class Fixture:
    server: str
    settings: dict[str, str]  # by the server's full names, such as server::half_time
    scripts: tuple[Path, Path]
    isolated: bool


def fixture(server: str, scripts: tuple[Path, Path], sets: list[str], *, fullstate: bool, isolated: bool) -> Fixture:
    """The checked server, settings and scripts for a series. `sets` are server options as KEY=VALUE."""
    program = shutil.which(server)
    if program is None:
        raise InputError(f"--server: {server} is not a program. Install rcssserver, and give its path")
    for script in scripts:
        if not (os.access(script, os.X_OK) and script.is_file()):
            raise InputError(f"{script}: there is no executable file of this name. Give a team's start script")
    if isolated and not shutil.which(ISOLATION[0]):
        raise InputError("a match is kept off the network by Linux's unshare. Install util-linux, or give --no-isolate")
    given = SETTINGS | dict.fromkeys(("fullstate_l", "fullstate_r"), str(fullstate).lower())
    settings = {f"server::{name}": value for name, value in given.items()}
    for text in sets:
        if not (found := _OPTION.fullmatch(text.strip())):
            raise InputError(f"--set {text[:80]!r} should be a server option and its value, such as half_time=60")
        if (name := f"{found[1] or 'server'}::{found[2]}") in _LOGGING:
            raise InputError(
                f"--set {found[2]} cannot be changed, as the result comes from the logs. --logs keeps them"
            )
        settings[name] = found[3]
    if not re.fullmatch(r"[1-9]\d{0,4}", port := settings["server::port"]) or int(port) > 65535:
        raise InputError(f"--set port={port[:20]} should be a number from 1 to 65535")
    return Fixture(str(Path(program).absolute()), settings, (scripts[0].absolute(), scripts[1].absolute()), isolated)


def play_match(fixture: Fixture, folder: Path, *, swapped: bool) -> dict[str, Any]:
    """Play in this folder, and import the log. Each pair has the first script's team first."""
    order = slice(None, None, -1 if swapped else 1)
    settings = fixture.settings | _LOGGING
    setup = {
        "server": [fixture.server, *(f"{name}={value}" for name, value in settings.items())],
        "scripts": [str(script) for script in list(fixture.scripts)[order]],
        "port": int(settings["server::port"]),
        "isolated": fixture.isolated,
    }
    command = [*(ISOLATION if fixture.isolated else ()), sys.executable, "-P", "-m", match_runner.__name__]
    pipe = subprocess.PIPE
    env = os.environ | {"PATH": os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])}  # finds nashwire
    with subprocess.Popen(
        command, cwd=folder, env=env, stdin=pipe, stderr=pipe, bufsize=0, start_new_session=True
    ) as process:
        assert process.stdin
        assert process.stderr
        with contextlib.closing(process.stdin):
            with contextlib.suppress(BrokenPipeError):
                process.stdin.write(json.dumps(setup).encode() + b"\n")
            complaint = process.stderr.read().decode(errors="replace").strip()
    if process.returncode:
        remedy = ". Allow user namespaces, or give --no-isolate" if complaint.startswith("unshare") else ""
        raise PeerError(f"the match could not be played: {complaint}{remedy}")
    output = (folder / match_runner.SERVER_OUTPUT).read_text(errors="replace")
    log = next((file for file in (folder / "match.rcg", folder / "incomplete.rcg") if file.exists()), None)
    if log is None or (result := import_log(log))["truncated"]:
        raise PeerError(f"the server ended before the match did. Its output ends: {output.strip()[-400:]!r}")
    commands, teams = log.with_suffix(".rcl").read_text(errors="replace"), result["teams"]
    by_team = {
        "crashes": result["departures_by_team"],
        "illegal_commands": illegal_commands(output, commands, teams),
        "missed_cycles": missed_cycles(output, commands, teams),
    }
    return {
        "run_id": result["run_id"],
        "side": "right" if swapped else "left",
        **{name: result[name] and result[name][order] for name in ("teams", "score", "shoot_out")},
        "winner": winner(result, output),
        "troubles": {name: counts[order] for name, counts in by_team.items()},
        "two_legged_dashes": two_legged_dashes(commands, teams)[order],
        "crashes": result["departures"],
        "illegal_commands": output.count("Error parsing"),
        "missed_cycles": output.count("Someone missed a cycle"),
    }


def winner(result: dict[str, Any], output: str) -> str | None:
    """The name of the team that won by goals, by penalties or by the server's toss of a coin."""
    toss = [f"{side} team has won the coin toss" in output for side in ("Left", "Right")]
    left, right = zip(result["score"], result["shoot_out"] or (0, 0), toss, strict=True)
    return None if left == right else str(result["teams"][right > left])


def play(fixture: Fixture, matches: int, keep: Path | None, tell: Callable[[dict[str, Any]], None]) -> dict[str, Any]:
    """Play the matches one after another. Each has a new numbered folder in `keep`, or else a temporary one.

    After an interruption or a match that fails, the report has the matches before it, and the reason in `errors`.
    """
    results, errors = list[dict[str, Any]](), []
    try:
        for number in range(matches):
            with contextlib.ExitStack() as stack:
                folder = _new_folder(keep) if keep else stack.enter_context(temporary_folder())
                results.append(play_match(fixture, folder, swapped=number % 2 == 1))
                (folder / "result.json").write_text(json.dumps(results[-1]) + "\n")
            tell(results[-1])
    except (KeyboardInterrupt, NashwireError) as error:
        if not results:
            raise
        errors.append(f"the series ended after {len(results)} of {matches} matches: {str(error) or 'interrupted'}")
    difference = estimate([result["score"][0] - result["score"][1] for result in results])
    winners = [result["winner"] and result["teams"].index(result["winner"]) for result in results]
    return {
        "teams": results[0]["teams"],
        "matches": len(results),
        "goal_difference": difference["mean"],
        "ci95": difference["ci95"],
        "wins": winners.count(0),
        "draws": winners.count(None),
        "losses": winners.count(1),
        "goals": [sum(result["score"][team] for result in results) for team in range(2)],
        **{name: sum(result[name] for result in results) for name in TROUBLES},
        "troubles": {
            name: [sum(result["troubles"][name][team] for result in results) for team in range(2)] for name in TROUBLES
        },
        "two_legged_dashes": [sum(result["two_legged_dashes"][team] for result in results) for team in range(2)],
        "errors": errors,
        "settings": fixture.settings,
        "results": results,
    }


def _new_folder(keep: Path) -> Path:
    try:
        keep.mkdir(parents=True, exist_ok=True)
        taken = [int(entry.name) for entry in keep.iterdir() if entry.name.isdecimal()]
        (folder := keep / f"{max(taken, default=0) + 1:03}").mkdir()
    except OSError as error:
        raise InputError(f"--logs: {keep} cannot be written to: {error.strerror}") from None
    return folder
