"""Files that are small to make and costly to read, given to commands under a memory cap."""

import gzip
import subprocess
import sys

import pytest

from nashwire import InputError
from nashwire.loading import load_game
from support import NASHWIRE, table

MIB = 2**20
CAP = 1024 * MIB
RUN, POLICY, LOG = ["run"], ["run", "pursuit", "--policy"], ["import"]
VALUES = b'{"format": 1, "game": "pursuit", "arrays": {"own": {"shape": [1], "values": [%s1]}}}'
CASES = {
    "dotted-key": (RUN, lambda: b"a." * 50_000 + b"a = 1", "nested deeper than the limit"),
    "nesting": (RUN, lambda: b"a = " + b"[" * MIB, "nested deeper than the limit"),
    "keys": (RUN, lambda: b'game = "pursuit"' + b"".join(b"\nk%d=1" % n for n in range(100_000)), "100,000 keys"),
    "values": (POLICY, lambda: VALUES % (b"{}," * 20 * MIB), "limit of 5,000,000 values"),
    "mistakes": (POLICY, lambda: VALUES % (b'"",' * 2 * MIB), "arrays.own.values.1 is the text ''"),
    "gzip-bomb": (LOG, lambda: gzip.compress(bytes(MIB)) * 10_000, "larger than the limit of 192 MiB"),
    "endless-line": (
        LOG,
        lambda: gzip.compress("ULG6\n(😀".encode()) + gzip.compress(b"a" * MIB) * 190 + gzip.compress(b")\n()"),
        "line 2: it is longer than the limit",
    ),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("case", CASES)
def test_a_file_past_a_limit_is_refused_within_a_gibibyte(tmp_path, case):
    command, content, cause = CASES[case]
    (tmp_path / "big").write_bytes(content())
    capped = ["sh", "-c", f'ulimit -d {CAP // 1024} && exec "$@"', "sh"]
    done = subprocess.run([*capped, *NASHWIRE, *command, tmp_path / "big"], capture_output=True, text=True, timeout=120)
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


def test_a_value_that_is_set_in_every_entry_counts_for_each():
    with pytest.raises(InputError, match="limit of 5,000,000 values"):
        load_game(table(pursuers=[{"R": 0.1} for _ in range(1000)]), {"pursuers.*.Q": [[0.0] * 400] * 400})


def test_a_table_that_holds_itself_is_refused():
    endless = table()
    endless["learner"]["settings"] = endless
    with pytest.raises(InputError, match="nested deeper than the limit"):
        load_game(endless)
