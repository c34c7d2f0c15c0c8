"""Temporary folders and child processes that end with their block, or with this process if that is killed first.

No Python code runs after SIGKILL. So each has a small shell beside it, which waits on a pipe from this process and
cleans up when the pipe closes.
"""

import os
import secrets
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any


@contextmanager
def cleanup(script: str, target: str) -> Iterator[None]:
    """Run a shell script on `$TARGET` when the block or this process ends, whichever is first.

    The shell is in no session or tree of ours and has no name of ours in its command line, so that whoever kills our
    processes by group, by parent or by name spares it.
    """
    with subprocess.Popen(
        ["/bin/sh", "-c", f"exec 3<&0; (read -r end <&3; {script}) &"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()]), "TARGET": target},
        start_new_session=True,
    ) as shell:
        try:
            shell.wait()  # only its background job stays
            yield
        finally:
            shell.communicate(b"\n")  # a forked child may hold the pipe open, so closing it would not do
            with suppress(ChildProcessError):
                os.waitpid(-shell.pid, 0)  # as a container's first process, this one has inherited the job


@contextmanager
def temporary_folder(within: Path | None = None) -> Iterator[Path]:
    """A new folder that only this user can read: hidden `within` another, or among the system's temporary files."""
    name = f"nashwire-{secrets.token_hex(8)}"
    folder = (within / f".{name}" if within else Path(tempfile.gettempdir(), name)).absolute()
    # A process that is being killed at the same moment may add a file while the first attempt runs.
    with cleanup('rm -rf "$TARGET" || { sleep 1; rm -rf "$TARGET"; }', str(folder)):
        folder.mkdir(0o700)
        yield folder


@contextmanager
def process_group(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program, with `Popen`'s options. At the end it is killed, with all that it started.

    It has a session of its own, so Ctrl-C reaches only this process, which can then end it in order.
    """
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        try:
            with cleanup('kill -s KILL -- "-$TARGET"', str(process.pid)):
                yield process
        finally:
            process.kill()  # in case the shell could not be started, or was killed
