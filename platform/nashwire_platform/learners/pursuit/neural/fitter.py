"""Runs `fitting.fit` in a process of its own, which has JAX's default settings and sees only the CPU.

JAX's settings hold for a whole process, and some change the arithmetic. Its first call starts every backend that is
installed, CUDA included. So it is never imported into the process that plays, which may be a user's own.
"""

import contextlib
import os
import pickle
import subprocess
import sys
import threading

from nashwire_games.compile_watch import compiling
from nashwire_games.interface import Floats
from nashwire_schemas.errors import NashwireError

_USERS_SETTINGS = "JAX_", "XLA_", "TF_XLA_", "PJRT_"  # how the names of the variables that are left out begin
_CPU_ONLY = {
    "JAX_PLATFORMS": "cpu",
    "JAX_SKIP_CUDA_CONSTRAINTS_CHECK": "1",  # JAX's CUDA plug-in would otherwise start the driver to check its version
    "CUDA_VISIBLE_DEVICES": "",
}


class _Fitter:
    """One such process. It ends when its standard input closes, as that does however this process ends."""

    def __init__(self) -> None:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_USERS_SETTINGS)}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.fitting"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=inherited | _CPU_ONLY,
            start_new_session=True,  # so that Ctrl-C reaches only this process
        )
        self._has_compiled = False

    def fit(self, *arguments: object) -> tuple[Floats, float]:
        """Raises `OSError`, `EOFError` or `UnpicklingError` if the process has ended."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        with contextlib.nullcontext() if self._has_compiled else compiling():
            pickle.dump(arguments, requests)
            requests.flush()
            answer: tuple[Floats, float] = pickle.load(answers)
        self._has_compiled = True
        return answer

    def close(self) -> None:
        self._process.kill()
        with contextlib.suppress(OSError), self._process:
            pass


_lock = threading.Lock()
_idle: list[_Fitter] = []  # there are as many as there have been fits at once
os.register_at_fork(after_in_child=_idle.clear)


def fit(critic: Floats, steps: int, rate: float, z: Floats, targets: Floats) -> tuple[Floats, float]:
    """As `fitting.fit`. If the process has been killed, a new one gives the same answer."""
    with _lock:
        waiting = _idle.pop() if _idle else None
    for _attempt in range(2):
        fitter, waiting = waiting or _Fitter(), None
        try:
            answer = fitter.fit(critic, steps, rate, z, targets)
        except (OSError, EOFError, pickle.UnpicklingError):
            fitter.close()
        except BaseException:  # an interrupted exchange would leave its answer for the next caller
            fitter.close()
            raise
        else:
            _idle.append(fitter)
            return answer
    raise NashwireError("the process that fits the neural critic ended. If it printed a reason, that is above")
