from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

import nashwire as library
from nashwire.reports.plotter import plotter
from nashwire.reports.plotting import plot
from support import ROOT, nashwire, table
from support.stores import restate_scenario


def texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.slow
def test_each_figure_is_written_in_each_format_and_the_name_stays_text(chase, tmp_path):
    out = tmp_path / "out"
    nashwire("plot", chase["run_id"], "--out", out, "--format", "png", "--format", "svg", "--format", "pdf")
    for name in "paths", "distances", "learning", "estimates", "timeline":
        assert np.asarray(Image.open(out / f"{name}.png").convert("L")).std() > 10
        assert (out / f"{name}.pdf").read_bytes().startswith(b"%PDF")
        assert r"=1+$\frac{$ \x, seed 1" in texts(out / f"{name}.svg")
    assert {"pursuer-2", "declared lost", "x (m)"} <= set(texts(out / "paths.svg"))
    assert not any("mathdefault" in text for text in texts(out / "learning.svg"))


def test_the_distances_drawn_start_as_the_scenario_does_and_end_in_the_capture(chase):
    axes = Figure().add_subplot()
    plotter(library.load("latest")).draw_distances(axes)
    curves = {line.get_label(): line.get_ydata() for line in axes.lines}
    assert curves["pursuer-1"][0] == pytest.approx(np.hypot(8 - 3, 8 - 1))
    assert curves[chase["captor"]][-1] == pytest.approx(0.05, abs=0.005)


@pytest.mark.parametrize(("run", "span", "frames"), [("chase", (1.0, 1.5), 11), ("match", (10.0, 11.0), 11)])
def test_an_animation_covers_its_span(request, run, span, frames, tmp_path):
    request.getfixturevalue(run)
    (path,) = plot("latest", tmp_path, ["gif"], span, force=False)
    with Image.open(path) as animation:
        below_the_title = {np.asarray(frame.convert("L"))[50:].tobytes() for frame in ImageSequence.Iterator(animation)}
    assert len(below_the_title) == frames
    with pytest.raises(library.InputError, match="--span"):
        plot("latest", tmp_path, ["gif"], (900.0, 901.0), force=True)


def test_a_match_has_its_own_figures(match, tmp_path):
    assert {"positions", "match"} <= {path.stem for path in plot("latest", tmp_path, ["svg"], None, force=False)}
    assert {"1", "2", "3", "left (balanced), attacking →"} <= set(texts(tmp_path / "positions.svg"))


@pytest.mark.slow
def test_a_users_own_game_is_drawn_from_its_numbers(tmp_path):
    nashwire("run", ROOT / "examples/tag.toml", "--mode", "local")
    nashwire("plot", "latest", "--out", tmp_path, "--format", "svg")
    assert {"chaser", "runner", "x"} <= set(texts(tmp_path / "states.svg"))
    assert {"chaser", "runner", "speed"} <= set(texts(tmp_path / "actions.svg"))


OWN_PLOTTER = """
from nashwire.reports.plotter import Plotter

class Mine(Plotter):
    def figures(self):
        return {"mine": lambda figure: figure.add_subplot().plot(self.run.times)}

TagKit.plotter = f"{__name__}:Mine"
"""


@pytest.mark.slow
def test_a_users_game_may_have_figures_of_its_own(tmp_path):
    (tmp_path / "tag.py").write_text((ROOT / "examples/tag.py").read_text() + OWN_PLOTTER)
    nashwire("run", ROOT / "examples/tag.toml", "--mode", "local")
    nashwire("plot", "latest", "--plugin", f"{tmp_path}/tag.py:TagKit", "--out", tmp_path / "out")
    assert {path.stem for path in (tmp_path / "out").iterdir()} == {"mine", "timeline"}


def test_a_control_character_in_a_teams_name_stays_text(match, home, tmp_path):
    restate_scenario("latest", teams=["A\x1b[2J", "B"])
    plot("latest", tmp_path, ["svg"], None, force=False)
    assert "left (A?[2J)" in texts(tmp_path / "match.svg")


def test_a_span_without_an_animation_is_refused(chase, tmp_path):
    with pytest.raises(library.InputError, match="Add --format gif"):
        plot("latest", tmp_path, ["png"], (0.0, 1.0), force=False)


LINE = {
    "game": "pursuit",
    "Q": 1.0,
    "dynamics": {"A": [[0]], "B": [[1]], "position": 1},
    "pursuers": [{"state": [0], "R": 0.1}],
    "evader": {"state": [3], "R": 1.0},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("scenario", "keys", "label"),
    [
        (LINE, {}, "time (s)"),
        (table("orbit"), {"learner.method": "none", "duration": 1.0}, "y (m)"),
        ("pursuit-scattered", {"pursuers.1.count": 30, "duration": 0.5}, "pursuers"),
    ],
)
def test_other_shapes_of_game_are_drawn(scenario, keys, label, tmp_path):
    library.run(scenario, mode="local", set=keys)
    plot("latest", tmp_path, ["svg"], None, force=False)
    assert label in texts(tmp_path / "paths.svg")
    assert "input delay (s)" in texts(tmp_path / "estimates.svg")


def test_the_shot_map_and_the_pass_network_show_what_the_result_counts():
    result = library.run("soccer", mode="local", seed=2, set={"right.tuning.mark_radius": 0.0})
    run = library.load("latest")
    marks = [line for line in run.plot("shots").axes[0].lines if not line.get_label().startswith("_")]
    counts = np.reshape([len(line.get_xdata()) for line in marks], (2, 3))
    assert counts.sum() == result["shots"]
    assert counts[:, 0].sum() > 0
    assert (counts[:, 0] <= result["score"]).all()
    assert all((line.get_xdata() * (-1) ** (index // 3) > 17).all() for index, line in enumerate(marks))
    titles = [axes.get_title() for axes in run.plot("passes").axes]
    assert sum(int(title.split()[-1]) for title in titles) == result["completed_passes"]


def weights(**keys):
    """By label, the curves of the plot of weights."""
    axes = Figure().add_subplot()
    plotter(library.load(library.run("pursuit", mode="local", set=keys))).draw_weights(axes)
    return {line.get_label(): line.get_xydata() for line in axes.lines}


def test_the_weights_are_drawn_from_the_first_that_the_scenario_gives():
    first = [1.5, 1.2, 1.4, 1.3, 1.6, 1.1]
    curves = weights(**{"learner.method": "paper", "learner.first_weights": first, "duration": 0.5})
    drawn = [curves[name][0] for name in ("x²", "x·vx", "y²", "y·vy", "vx²", "vy²")]
    np.testing.assert_allclose(drawn, [[0, weight] for weight in first])


def test_a_critics_weights_are_seen_to_reach_the_exact_ones():
    curve = weights(duration=0.5)["x²"]
    assert curve[0, 0] == 0
    assert abs(curve[0, 1] - (2 / 3) ** 0.5) > 0.1
    assert curve[-1, 1] == pytest.approx((2 / 3) ** 0.5)


@pytest.mark.slow
def test_a_run_that_diverged_is_drawn_on_the_scale_of_its_arena():
    model = {"source": "def f(x, u): return [sqrt(x[2]) * u[0], u[1], -1]"}
    pursuer = {"state": [-9, -9, 0.2], "max_speed": 1, "max_control": [1, 1], "model": model}
    scenario = {"game": "pursuit", "objective": "time", "dt": 0.05, "duration": 1, "pursuers": [pursuer]}
    scenario |= {"dynamics": {"model": "simple", "position": 2}, "evader": {"state": [9, 9], "max_speed": 1}}
    run = library.load(library.run(scenario, mode="local"))
    assert run.result["outcome"] == "diverged"
    for name in "paths", "distances":
        assert np.abs(run.plot(name).axes[0].dataLim.get_points()).max() < 30
