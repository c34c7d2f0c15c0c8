"""A full disk and a read-only one: a small tmpfs, in a mount namespace of the test's own."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nashwire
from nashwire import InputError
from nashwire.reports.exporting import export
from nashwire_platform.store import Store
from nashwire_platform.store.database import Connection
from nashwire_platform.store.room import OPENING_BYTES
from support import ENDLESS, NASHWIRE, sets

COMPILED = """
from pathlib import Path
from nashwire_games.compiling import compiler

@compiler(Path(__file__))
def twice(x):
    return 2 * x

print(twice(21), len(twice.stats.cache_hits))
"""


class Disk:
    """Commands run inside the namespace, where it is `folder`. The test reaches it as `path`."""

    def __init__(self, folder):
        self.folder = folder
        script = 'mount -t tmpfs -o size=4m disk "$0" && echo mounted && read end'
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.holder = subprocess.Popen(["unshare", "-rm", "sh", "-c", script, folder], **pipes)
        self.path = Path(f"/proc/{self.holder.pid}/root{folder}")

    def run(self, *command, status=0, **variables):
        enter = ["nsenter", "-t", self.holder.pid, "-U", "-m", "--preserve-credentials"]
        environment = os.environ | {name: str(value) for name, value in variables.items()}
        done = subprocess.run(list(map(str, [*enter, *command])), capture_output=True, text=True, env=environment)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return done

    def nashwire(self, *arguments, status=0):
        return self.run(*NASHWIRE, *arguments, status=status, NASHWIRE_HOME=self.folder / "home")

    def fill(self, leaving=0):
        space = os.statvfs(self.path)
        with (self.path / "filler").open("ab") as file:
            file.write(bytes(space.f_bavail * space.f_frsize - leaving))

    def remount(self, how):
        self.run("mount", "-o", f"remount,bind,{how}", self.folder)


@pytest.fixture
def disk(tmp_path):
    (tmp_path / "disk").mkdir()
    if not (shutil.which("unshare") and shutil.which("nsenter")):
        pytest.skip("there are no mount namespaces here")
    made = Disk(tmp_path / "disk")
    with made.holder:
        if not made.holder.stdout.readline():
            pytest.skip("this user may not mount a tmpfs")
        yield made


@pytest.mark.slow
@pytest.mark.parametrize("room", [0, 60_000, 1_000_000], ids=["none", "to-open", "to-start"])
def test_a_run_that_fills_the_disk_fails_and_damages_nothing(disk, room):
    earlier = json.loads(disk.nashwire("run", "pursuit", "--mode=local", "--json").stdout)["run_id"]
    disk.fill(leaving=room)
    said = disk.nashwire("run", "pursuit", "--mode=local", *sets(ENDLESS), status=1).stderr
    assert re.search(r"error: the store in .* cannot be used: .*disk.*\. Make room there", said)
    (disk.path / "filler").unlink()
    assert json.loads(disk.nashwire("replay", earlier, "--json").stdout)["matches"]
    store = Store(shutil.copytree(disk.path / "home", disk.folder.with_name("copy")))
    assert [info.status for info in store.runs()] in (["finished"], ["interrupted", "finished"])
    with contextlib.closing(Connection(store.home / "nashwire.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


@pytest.mark.slow
@pytest.mark.parametrize("filled_by", ["another program", pytest.param("a run", marks=pytest.mark.long)])
def test_deleting_a_run_makes_room_on_a_full_disk(disk, filled_by):
    disk.run("mount", "-t", "tmpfs", "-o", "size=24m", "disk", disk.folder)
    play = "run", "pursuit", "--mode=local", "--json", "--set=capture_radius=0", "--set=learner.method=none"
    first, *others = (json.loads(disk.nashwire(*play, "--set=duration=120").stdout)["run_id"] for _ in range(3))
    if filled_by == "a run":
        disk.nashwire(*play, "--set=duration=3000", status=1)
    disk.fill()
    file = disk.path / "home/nashwire.db"
    size, record = file.stat().st_size, 12_000 * 33 * 8
    assert shutil.disk_usage(disk.path).free == 0
    assert first in disk.nashwire("runs").stdout
    disk.fill()
    disk.nashwire("runs", "delete", first)
    assert file.stat().st_size < size - record
    assert shutil.disk_usage(disk.path).free > record - OPENING_BYTES
    listed = json.loads(disk.nashwire("runs", "--check", "--json").stdout)["runs"]
    assert [run["run_id"] for run in listed if run["status"] == "finished"] == others[::-1]
    disk.nashwire(*play, "--set=duration=1")
    disk.fill()
    disk.nashwire("runs", "delete", *others)
    assert shutil.disk_usage(disk.path).free > 2 * record


@pytest.mark.slow
def test_a_read_only_home_is_explained_and_keeps_its_runs(disk):
    earlier = json.loads(disk.nashwire("run", "pursuit", "--mode=local", "--json").stdout)["run_id"]
    disk.remount("ro")
    for command in ["run", "pursuit", "--mode=local"], ["runs", "delete", earlier]:
        assert "folder that you can write to" in disk.nashwire(*command, status=1).stderr
    disk.remount("rw")
    assert earlier in disk.nashwire("runs").stdout


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_an_export_to_a_full_disk_leaves_the_old_files(disk, kind):
    old = {path: path.read_bytes() for path in export(_played(duration=0.1), disk.path / "out", [kind], force=False)}
    disk.fill(leaving=40_960)
    with pytest.raises(InputError, match=r"No space left on device\. Make room"):
        export(_played(), disk.path / "out", [kind], force=True)
    assert {path: path.read_bytes() for path in (disk.path / "out").iterdir()} == old


@pytest.mark.slow
@pytest.mark.parametrize("trouble", ["full", "read-only", "none"])
def test_compiled_code_runs_without_its_cache(disk, tmp_path, trouble):
    (tmp_path / "program.py").write_text(COMPILED)
    if trouble == "full":
        disk.fill()
    elif trouble == "read-only":
        disk.remount("ro")
    first, second = (disk.run(sys.executable, tmp_path / "program.py", NASHWIRE_CACHE=disk.folder) for _ in range(2))
    assert (first.stdout, second.stdout) == ("42 0\n", "42 1\n" if trouble == "none" else "42 0\n")
    assert second.stderr.count("set NASHWIRE_CACHE") == (trouble != "none")
    assert not list(tmp_path.rglob("*.nbi"))  # beside the source, it would go stale


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_that_cannot_be_written_is_explained():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*NASHWIRE, "runs", "--json"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "error: the output: No space left on device\n")


def _played(**keys):
    return nashwire.run("pursuit", mode="local", set=keys)["run_id"]
