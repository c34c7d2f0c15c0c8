import json
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from nashwire.registry import built_in_scenarios
from support import ROOT

PLAY_ALL = """
import nashwire, nashwire.registry
for name in nashwire.registry.built_in_scenarios():
    result = nashwire.run(name, mode="local", set={"duration": 2})
    assert result["ticks"] and not result["errors"], result
    print(name)
nashwire.load(result).plot()
"""


def call(*command, cwd=None):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, cwd=cwd, timeout=600)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_every_scenario_runs_when_installed_outside_the_checkout(tmp_path, source, monkeypatch):
    """The new environment borrows this one's dependencies, but not its link to the checkout."""
    monkeypatch.delenv("PYTHONPATH", raising=False)
    if source == "git" and not ((ROOT / ".git").exists() and shutil.which("git")):
        pytest.skip("this is not a git checkout")
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    next((tmp_path / "env/lib").glob("*/site-packages")).joinpath("borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    pip = python, "-m", "pip"
    what = f"git+file://{ROOT}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, ROOT)
        what = next(tmp_path.glob("*.whl"))
    call(*pip, "install", "--no-deps", "--no-build-isolation", "--ignore-installed", what)
    assert str(tmp_path) in call(python, "-c", "import nashwire_agents as a; print(a.__file__)", cwd=tmp_path)
    assert json.loads(call(tmp_path / "env/bin/nashwire", "run", "pursuit", "--json", cwd=tmp_path))["captured"]
    assert call(python, "-c", PLAY_ALL, cwd=tmp_path).split() == list(built_in_scenarios())
    for game in "pursuit", "soccer":
        call(tmp_path / "env/bin/nashwire", "init", game, game, cwd=tmp_path)


def test_a_pursuit_agent_loads_no_heavy_library():
    modules = "nashwire.cli, nashwire.runtime.forkserver, nashwire.games.pursuit.kit, nashwire_agents.pursuit"
    code = f"import sys, {modules}; print(*sys.modules)"
    assert not {"numpy", "scipy", "numba", "pydantic", "fastapi"} & set(call(sys.executable, "-c", code).split())
