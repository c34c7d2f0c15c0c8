"""The manual's examples run, and its links lead somewhere."""

import csv
import os
import re
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from nashwire.registry import built_in_scenarios
from support import ROOT, nashwire_json

BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)```", re.DOTALL)


def follow(page, folder, root=ROOT):
    """Do what a page says, in one shell, and give what it printed."""
    script = ["set -e"]
    for file, language, code in BLOCK.findall((root / "docs" / page).read_text()):
        if file or language == "python":
            script.append(f"{f'cat > {file}' if file else 'python'} <<'END'\n{code}END")
        elif language == "sh":
            script.append(code)
    assert len(script) > 1
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", "\n".join(script)], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        *("chases", "compose", "environments", "functions", "network", "notebooks", "plugins", "pursuit", "python"),
        *("reports", "scenarios", "sweeps", "tasks"),
    ],
)
def test_examples_run(page, tmp_path):
    follow(f"{page}.md", tmp_path)


@pytest.mark.slow
def test_the_first_steps_give_what_they_say(tmp_path):
    printed = follow("start.md", tmp_path)
    lockstep, local, crashed = re.findall(r"Digest (\w+)", printed)
    assert lockstep == local != crashed
    assert printed.count("captured the evader") == 3
    for quoted in re.findall(r"^\| `([A-Z].*?|pursuer.*?)` \|", (ROOT / "docs/start.md").read_text(), re.MULTILINE):
        assert quoted in printed


def test_the_reference_is_that_of_the_code():
    for path, text in runpy.run_path(str(ROOT / "docs/reference.py"))["pages"]().items():
        assert path.read_text() == text, "run `python docs/reference.py`"


def test_the_manual_lists_every_page_and_every_built_in_scenario():
    index, games = ((ROOT / "docs" / name).read_text() for name in ("README.md", "games.md"))
    assert {page.name for page in (ROOT / "docs").glob("*.md") if f"({page.name})" not in index} == {"README.md"}
    assert set(re.findall(r"^\| `(.*?)`", games, re.MULTILINE)) == set(built_in_scenarios())


@pytest.mark.long
def test_the_tutorial_finds_what_it_says(tmp_path):
    printed, page = follow("tutorial.md", tmp_path), (ROOT / "docs/tutorial.md").read_text()
    first, second, third, fourth = (
        list(csv.DictReader((tmp_path / f"study/{name}/results.csv").open()))
        for name in ("first", "second", "third", "fourth")
    )
    captures = Counter(
        (row["faults.wifi.delay"], row["behaviours.mine.use"], row["faults.wifi.loss"])
        for row in first
        if row["captured"] == "true"
    )
    for delay in "0", "0.1", "0.4":
        counts = [
            captures[delay, use, loss] for use in ("builtin", "controller.py:Controller") for loss in ("0", "0.5")
        ]
        assert f"| {delay} s | {' | '.join(map(str, counts))} |" in page
    assert all(row["captured"] == "true" for row in second)
    in_the_loop = Counter(row["faults.wifi.delay"] for row in third if row["captured"] == "true")
    assert in_the_loop["0.1"] == 10 > 2 * in_the_loop["0.5"]
    learned = Counter((row["learner.method"], row["faults.wifi.delay"]) for row in fourth if row["captured"] == "true")
    for delay in "0.2", "0.5", "0.8":
        assert f"| {delay} s | {learned['exact', delay]} | {learned['adp', delay]} |" in page
    assert "Estimated of pursuer-1, pursuer-2, pursuer-3: 0.5 s late." in printed
    assert printed.split("Digest ")[-2][:64] in [row["digest"] for row in second if row["seed"] == "3"]


@pytest.mark.slow
def test_the_tutorial_on_messages_finds_what_it_says(tmp_path):
    assert follow("tutorial-messages.md", tmp_path).strip() in (ROOT / "docs/tutorial-messages.md").read_text()
    assert (tmp_path / "messages.png").stat().st_size > 10_000


@pytest.fixture
def released(tmp_path):
    """The manual and the examples of release 0.2.0."""
    archive = subprocess.run(["git", "archive", "f1204bf", "docs", "examples"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("this checkout does not have the history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=tmp_path, check=True)
    return tmp_path


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["api", "compose", "environments", "plugins", "reports", "scenarios", "sweeps", "tutorial"]
)
def test_the_programs_of_the_released_manual_still_run(page, released):
    follow(f"{page}.md", released, released)


@pytest.mark.slow
@pytest.mark.parametrize(("example", "outcome"), [("tag", "tagged"), ("learner", "captured")])
def test_the_released_examples_still_run(example, outcome, released):
    result = nashwire_json("run", released / f"examples/{example}.toml")
    assert (result["outcome"], result["errors"]) == (outcome, [])


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], target
