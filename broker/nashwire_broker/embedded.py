"""A broker on loopback, as a process of its own: `python -m nashwire_broker.embedded PORT LOGIN_FILE [REASON]`.

It is Mosquitto where one is installed that works, and otherwise the slower amqtt, which comes with nashwire. It admits
only that login, and keeps its own files in the login's folder. Once it serves, it prints a line with its port and a
description of itself. The port 0 means any free one. It ends when its standard input closes. A REASON
not to use Mosquitto makes it amqtt.
"""

import asyncio
import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from nashwire_broker.address import Address, read_login
from nashwire_broker.logins import password_line
from nashwire_broker.probe import passes_message
from nashwire_schemas.errors import InputError
from nashwire_schemas.leftovers import process_group

# Mosquitto 1.6, 2.0 and 2.1 all know these. Started by root, it would become a user who cannot read its files; others'
# `user` is ignored. The packet size is MQTT's own limit, in place of 2.1's default of 2 MB.
_SETTINGS = """
listener {port} 127.0.0.1
password_file passwords
allow_anonymous false
user root
set_tcp_nodelay true
max_packet_size 268435455
max_queued_messages 100000
max_inflight_messages 0
sys_interval 0
log_dest stderr
log_type error
log_type information
log_timestamp false
connection_messages false
"""
_SYSTEM_PROGRAMS = "/usr/sbin", "/usr/local/sbin", "/opt/homebrew/sbin"  # often not in a user's PATH
_PATIENCE_SECONDS = 4.0  # for Mosquitto to listen, for it to pass on a message, and for a port to come free
_POLL_SECONDS = 0.005


class _Unusable(Exception):
    """There is no Mosquitto that works. The message says why."""


def _free_port(wanted: int) -> int:
    """The port to listen on. A broker that has just been killed may hold the wanted one for a moment more."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while True:
        try:
            with socket.create_server(("127.0.0.1", wanted)) as probe:
                return int(probe.getsockname()[1])
        except OSError:
            if time.monotonic() > deadline:
                raise
            time.sleep(_POLL_SECONDS)


def _start_mosquitto(stack: contextlib.ExitStack, port: int, login: Path) -> tuple[subprocess.Popen[bytes], str]:
    """A Mosquitto that has passed on a message under the login, and its name and version. It ends with the stack."""
    found = shutil.which("mosquitto", path=os.pathsep.join([*os.get_exec_path(), *_SYSTEM_PROGRAMS]))
    if found is None:
        raise _Unusable("no Mosquitto is installed")
    program, folder = Path(found).absolute(), login.parent
    (folder / "passwords").touch(0o600)
    (folder / "passwords").write_text(password_line(*read_login(login)))
    (folder / "settings").write_text(_SETTINGS.format(port=port))
    try:
        with (folder / "log").open("wb") as log:
            command = [str(program), "-c", str(folder / "settings")]
            process = stack.enter_context(
                process_group(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            )
    except OSError as error:
        raise _Unusable(f"{program} cannot be started ({error.strerror})") from None
    fault = _await_listening(process, port) or _try_login(Address.parse(f"mqtt://127.0.0.1:{port}", login))
    with (folder / "log").open(errors="replace") as log_text:
        printed = log_text.read(2**16).strip()
    if fault:
        last_words = f" (it printed {printed.splitlines()[-1][:200]!r})" if printed else ""
        raise _Unusable(f"{program} {fault}{last_words}")
    version = re.search(r"mosquitto version (\d[\w.]*)", printed)
    return process, f"Mosquitto {version[1]}" if version else "Mosquitto"


def _await_listening(process: subprocess.Popen[bytes], port: int) -> str | None:
    """Wait until the port is open, or say what happened instead."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while process.poll() is None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), _PATIENCE_SECONDS):
            return None
        if time.monotonic() > deadline:
            return f"did not listen within {_PATIENCE_SECONDS:g} s"
        time.sleep(_POLL_SECONDS)
    return f"ended with status {process.returncode}"


def _try_login(address: Address) -> str | None:
    """Send a message through the broker, or say why that failed."""
    try:
        passed = asyncio.run(passes_message(address, "nashwire/start/echo", 0, _PATIENCE_SECONDS))
    except InputError:
        return "refused the login"
    return None if passed else "did not pass on a message"


def main(wanted_port: int, login: Path, reason: str | None = None) -> None:
    def end_with_parent() -> None:
        while os.read(sys.stdin.fileno(), 1):
            pass
        stack.close()
        os._exit(0)  # neither broker holds anything worth an orderly shutdown

    stack = contextlib.ExitStack()
    threading.Thread(target=end_with_parent, daemon=True).start()
    if reason is None:
        try:
            with stack:
                port = _free_port(wanted_port)
                mosquitto, name = _start_mosquitto(stack, port, login)
                print(port, name, flush=True)
                mosquitto.wait()
                return
        except _Unusable as unusable:
            reason = str(unusable)

    from nashwire_broker.amqtt_broker import NAME, serve

    port = _free_port(wanted_port)
    serve(port, login, lambda: print(port, f"{NAME}, since {reason}", flush=True))


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]).absolute(), *sys.argv[3:])
