"""Runs one match, as a program that is started in the match's folder and given its setup as a line of JSON.

It starts the server and the two teams, and ends them when the server ends or its own standard input closes.
"""

import contextlib
import fcntl
import json
import os
import re
import select
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

from nashwire_schemas.leftovers import process_group

SERVER_OUTPUT, TEAM_OUTPUTS = "server.txt", ("left.txt", "right.txt")
JOIN_SECONDS = 300.0  # a team may have to compile first
_EXIT_SECONDS = 3.0
_SET_INTERFACE_FLAGS, _UP = 0x8914, 1
_JOINED = re.compile(r"^A new \(v\d+\) player", re.MULTILINE)


def _start(stack: contextlib.ExitStack, command: list[str], folder: Path, output: str) -> subprocess.Popen[bytes]:
    """Start a process, whose whole group ends with the stack."""
    try:
        with Path(output).open("wb") as file:
            return stack.enter_context(
                process_group(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=file, stderr=file)
            )
    except OSError as error:
        sys.exit(f"{command[0]} cannot be started: {error.strerror}")


def _pause() -> None:
    """Wait a moment, and exit if standard input has closed."""
    if select.select([sys.stdin], [], [], 0.1)[0]:
        sys.exit("the match was called off")


def _output(name: str) -> str:
    return Path(name).read_text(errors="replace")


def _output_tail(name: str) -> str:
    """The end of a program's output. The server follows a complaint with its long usage text, which is left out."""
    return f"Its output ends: {_output(name).partition('Usage:')[0].strip()[-400:]!r}"


def _is_listening(port: int) -> bool:
    """Whether the server answers. It replies to an unknown command with an error."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.sendto(b"(ready)\0", ("127.0.0.1", port))
        return bool(select.select([probe], [], [], 0.2)[0])


def _alive(group: int) -> bool:
    """Whether a script or anything that it left running is there. As a namespace's first process, this reaps them."""
    with contextlib.suppress(ChildProcessError):
        while os.waitpid(-group, os.WNOHANG)[0]:
            pass
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return False
    return True


def main() -> None:
    setup = json.loads(sys.stdin.buffer.readline())
    if setup["isolated"]:
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sh22x", b"lo", _UP))
    os.environ["RCSS_CONF_DIR"] = str(Path.cwd())  # so that the user's own server.conf changes nothing
    with contextlib.ExitStack() as stack:
        server = _start(stack, setup["server"], Path.cwd(), SERVER_OUTPUT)

        def pause_while_serving() -> None:
            _pause()
            if server.poll() is not None:
                sys.exit(f"the server ended before the kick-off. {_output_tail(SERVER_OUTPUT)}")

        deadline = time.monotonic() + JOIN_SECONDS
        while not _is_listening(setup["port"]) and time.monotonic() < deadline:
            pause_while_serving()
        teams: list[int] = []
        for script, output in zip(setup["scripts"], TEAM_OUTPUTS, strict=True):
            teams.append(_start(stack, [script], Path(script).parent, output).pid)
            while len(_JOINED.findall(_output(SERVER_OUTPUT))) < 11 * len(teams):
                if not _alive(teams[-1]) or time.monotonic() > deadline:
                    sys.exit(f"{script} did not bring eleven players. {_output_tail(output)}")
                pause_while_serving()
        while "Kick_off" not in (said := _output(SERVER_OUTPUT)):
            if gone := re.search(r"A player disconnected : (.*)", said):  # the server would wait for it for ever
                sys.exit(f"the player {gone[1]} left before the kick-off. Give --logs to see what its team printed")
            pause_while_serving()
        while server.poll() is None:
            _pause()
        deadline = time.monotonic() + _EXIT_SECONDS
        while any(map(_alive, teams)) and time.monotonic() < deadline:
            _pause()


if __name__ == "__main__":
    main()
