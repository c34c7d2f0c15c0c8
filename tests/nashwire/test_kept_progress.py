"""What a sweep and a training keep on disk for resuming has checksums."""

import json

import pytest

import nashwire
from nashwire.experiments import training
from nashwire.experiments.sweeps.journal import NAME, open_journal

CELLS = {(0, seed): {"cost": seed + 0.5, "captor": None} for seed in (1, 2, 3)}


@pytest.fixture
def journal(tmp_path):
    with open_journal(tmp_path / "out", "mine") as opened:
        for cell, results in CELLS.items():
            opened.add(*cell, results)
    return tmp_path / "out" / NAME


def resumed(journal):
    with open_journal(journal.parent, "mine") as opened:
        return opened.done


def test_no_changed_byte_of_a_journal_gives_other_results(journal):
    sound = journal.read_bytes()
    for place in range(len(sound) - 1):
        journal.write_bytes(sound[:place] + bytes([sound[place] ^ 1]) + sound[place + 1 :])
        with pytest.raises(nashwire.InputError, match="is damaged in line"):
            resumed(journal)


@pytest.mark.parametrize("order", [[0, 2, 3], [0, 2, 1, 3], [0, 1, 1, 2, 3], [1, 2, 3]])
def test_a_line_that_was_removed_or_moved_is_named_and_the_remedy_works(journal, order):
    lines = journal.read_text().splitlines(keepends=True)
    sound = next(place for place, line in enumerate(order) if place != line)
    journal.write_text("".join(lines[line] for line in order))
    with pytest.raises(nashwire.InputError, match=f"damaged in line {sound + 1}. Delete that line and all after"):
        resumed(journal)
    journal.write_text("".join(lines[:sound]))
    assert resumed(journal) == dict(list(CELLS.items())[: max(0, sound - 1)])


def test_a_journal_that_an_editor_has_saved_is_not_damaged(journal):
    journal.write_text(journal.read_text() + "\n", "utf-8-sig", newline="\r\n")
    assert resumed(journal) == CELLS


@pytest.mark.slow
def test_a_training_resumes_only_from_a_sound_checkpoint(tmp_path, monkeypatch):
    def train(**options):
        return nashwire.train("pursuit", 3, tmp_path / "a.json", set={"duration": 1}, batch=1, workers=1, **options)

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(ZeroDivisionError):
        train(progress=lambda scores: 1 / (2 - len(scores)))
    file = tmp_path / "a-checkpoint.json"
    sound = json.loads(file.read_text())
    unchecked = {key: value for key, value in sound["policy"].items() if key != "checksum"}
    changes = {"scores": [0.5]}, {"scores": []}, {"outcomes": ["diverged"]}, {"policy": unchecked}
    for change in *changes, {"checksum": None}, {"training": ""}:
        file.write_text(json.dumps(sound | change))
        with pytest.raises(nashwire.InputError, match=r"a-checkpoint\.json is damaged"):
            train()
    file.write_text(json.dumps(sound, indent=2))
    assert train()["resumed"] == 1
