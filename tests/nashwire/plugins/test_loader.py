"""Finding plug-ins and files, and noticing edits."""

import pytest

import nashwire
from nashwire.loading import load_game
from nashwire.runtime.local import Episode
from support import table

SCALED = """
import nashwire
{}
class Scaled(nashwire.Behaviour):
    def act(self, observation):
        {}
        return [GAIN, 0.0]
"""


def played(use):
    game = load_game(table(duration=0.03, behaviours=[{"agent": "pursuer-1", "use": use}]))
    return Episode(game).trajectory.actions[-1, 0, 0]


def test_an_edit_to_a_registered_plug_in_or_to_what_it_imports_plays(tmp_path):
    (tmp_path / "edited.py").write_text(SCALED.format("GAIN = 1.0", ""))
    name = nashwire.register(f"{tmp_path}/edited.py:Scaled")
    gains = [played(name)]
    (tmp_path / "edited.py").write_text(SCALED.format("from edited_gain import GAIN", ""))
    for gain in 2.0, 3.0:
        (tmp_path / "edited_gain.py").write_text(f"GAIN = {gain}")
        gains.append(played(name))
    assert gains == [1, 2, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("top", "inside"),
    [
        ("from {0}.outer import GAIN", ""),
        ("", "from {0}.outer import GAIN"),
        ("import importlib; GAIN = importlib.import_module('{0}.outer').GAIN", ""),
    ],
)
def test_a_sweep_notices_an_edit_to_a_module_from_elsewhere(tmp_path, monkeypatch, top, inside):
    package = tmp_path / "library" / f"lab_{len(top)}"
    package.mkdir(parents=True)
    for name, text in {"__init__": "", "outer": "from .inner import GAIN", "inner": "GAIN = 1.0"}.items():
        (package / f"{name}.py").write_text(text)
    (tmp_path / "far.py").write_text(SCALED.format(top.format(package.name), inside.format(package.name)))
    monkeypatch.syspath_prepend(package.parent)
    keys = {"duration": 0.03, "behaviours": [{"agent": "evader", "use": f"{tmp_path}/far.py:Scaled"}]}

    def sweep():
        return nashwire.sweep("pursuit", set=keys, seeds=1, workers=1, out=tmp_path / "out")

    assert (sweep().errors, sweep().resumed) == ([], 1)
    (package / "inner.py").write_text("GAIN = 2.0")
    with pytest.raises(nashwire.InputError, match="holds a different sweep"):
        sweep()


def test_a_file_that_exits_as_it_is_loaded_is_refused(tmp_path):
    (tmp_path / "quits.py").write_text("import sys\nsys.exit(0)")
    with pytest.raises(nashwire.InputError, match=r"(?s)failed as it was loaded.*SystemExit"):
        nashwire.register(f"{tmp_path}/quits.py:Mine")


def test_a_path_in_set_is_relative_to_the_working_directory(tmp_path, monkeypatch):
    study, here = tmp_path / "study", tmp_path / "here"
    for folder, gain in (study, 1.0), (here, 2.0):
        folder.mkdir()
        (folder / "twin.py").write_text(SCALED.format(f"GAIN = {gain}", ""))
        (folder / "plans.toml").write_text(f'format = 1\n[[plans]]\nname = "{folder.name}"\n[[plans.stages]]\n')
    (study / "match.toml").write_text('game = "soccer"\nplans = "plans.toml"\nbehaviours = []')
    monkeypatch.chdir(here)
    assert load_game(study / "match.toml").pool.names[-1] == "study"
    for scenario in "soccer", study / "match.toml":
        game = load_game(scenario, {"plans": "plans.toml", "behaviours": [{"agent": "*", "use": "twin.py:Scaled"}]})
        assert (game.pool.names[-1], played(game.scenario.behaviours[0].use)) == ("here", 2)
    with pytest.raises(nashwire.InputError, match="cannot be read"):
        load_game("soccer", {"plans": "soccer.toml"})  # which the package has


def test_settings_without_a_learner_are_refused():
    with pytest.raises(nashwire.InputError, match=r"learner\.settings"):
        load_game("pursuit", {"learner.settings.rate": 1})


def test_two_studies_each_get_their_own_module_of_one_name(tmp_path):
    for gain in 1, 2:
        (study := tmp_path / f"study-{gain}").mkdir()
        (study / "namesake.py").write_text(f"GAIN = {gain}")
        (study / "own.py").write_text(SCALED.format("from namesake import GAIN", ""))
        assert played(nashwire.register(f"{study}/own.py:Scaled")) == gain
