import os
import subprocess
import sys

import pytest

from support import until

# Compiling `gate` says so in a file, and then lasts until the test lets it end.
PROGRAM = """
import os, sys, time
from pathlib import Path
from numba.extending import overload
from nashwire_games.compiling import compiler

def gate(x): ...

@overload(gate)
def _(x):
    Path(f"{os.getpid()}.compiles").touch()
    while not Path("open").exists():
        time.sleep(0.01)
    return lambda x: x

@compiler(Path(__file__))
def twice(x):
    return 2 * gate(x)

Path(f"{os.getpid()}.calls").touch()
print(twice(eval(sys.argv[1])), len(twice.stats.cache_hits))
"""

NESTED = """
from pathlib import Path
from nashwire_games.compiling import callable_from_compiled, compiler

@compiler(Path(__file__))
def leaf(x):
    return 2 * x + 1

def middle(x):
    return leaf(x) + leaf(1.5)

callable_from_compiled(middle)

@compiler(Path(__file__))
def top(x):
    return middle(x)

print(top(3), len(top.stats.cache_hits), len(leaf.stats.cache_hits))
"""


@pytest.mark.slow
def test_cached_code_finds_the_compiled_functions_that_it_calls_even_if_their_files_are_gone(tmp_path):
    (tmp_path / "program.py").write_text(NESTED)
    options = {"cwd": tmp_path, "env": os.environ | {"NASHWIRE_CACHE": str(tmp_path)}}
    assert subprocess.check_output([sys.executable, "program.py"], **options) == b"11.0 0 0\n"
    next(tmp_path.glob("*/*.leaf.*.nbc")).unlink()
    assert subprocess.check_output([sys.executable, "program.py"], **options) == b"11.0 1 1\n"


@pytest.mark.slow
def test_processes_that_need_the_same_code_compile_it_once_even_if_the_first_is_killed(tmp_path, processes):
    (tmp_path / "program.py").write_text(PROGRAM)
    options = {"cwd": tmp_path, "env": os.environ | {"NASHWIRE_CACHE": str(tmp_path)}, "stdout": subprocess.PIPE}

    def start(argument, reached):
        processes.append(process := subprocess.Popen([sys.executable, "program.py", argument], **options))
        until((tmp_path / f"{process.pid}.{reached}").exists, 120)
        return process

    first = start("21", "compiles")
    same = [start("21", "calls"), start("21", "calls")]
    other = start("0.5", "compiles")  # another signature does not wait
    assert len(list(tmp_path.glob("*.compiles"))) == 2
    first.kill()
    (tmp_path / "open").touch()
    assert sorted(process.communicate()[0] for process in same) == [b"42 0\n", b"42 1\n"]
    assert other.communicate()[0] == b"1.0 0\n"
    assert start("0.5", "calls").communicate()[0] == b"1.0 1\n"
