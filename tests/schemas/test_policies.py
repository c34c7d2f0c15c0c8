import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nashwire import InputError
from nashwire_schemas.policies import PolicyFile, completed
from support import ROOT


def game(*axes, **shapes):
    return SimpleNamespace(
        scenario=SimpleNamespace(game="mine"), policy_shapes=lambda: shapes, policy_labels=lambda: {"table": list(axes)}
    )


@given(rows=st.permutations("abcd"), columns=st.permutations("xyz"))
def test_each_number_keeps_its_names_when_labels_are_added_and_reordered(rows, columns):
    table = np.arange(1.0, 7.0).reshape(3, 2)
    text = PolicyFile.of(game(list("abc"), list("xy")), {"table": table}).model_dump_json()
    moved = PolicyFile.model_validate_json(text).arrays_for(game(rows, columns))["table"]
    wanted = {"ax": 1, "ay": 2, "bx": 3, "by": 4, "cx": 5, "cy": 6}
    assert moved.tolist() == [[wanted.get(row + column, 0) for column in columns] for row in rows]


def test_a_label_that_has_gone_is_dropped_only_if_its_numbers_are_zero():
    file = PolicyFile.of(game(["a", "b"]), {"table": np.array([1.0, 0.0])})
    assert file.arrays_for(game(["a"]))["table"].tolist() == [1.0]
    with pytest.raises(InputError, match="a number for 'a'"):
        file.arrays_for(game(["b"]))


@pytest.mark.parametrize("axes", [[["a"]], [["a", "a"]], [None, ["a"]]])
def test_labels_that_do_not_fit_their_array_are_refused(axes):
    with pytest.raises(InputError, match="a different label for each"):
        PolicyFile.of(game(*axes), {"table": np.ones(2)}).arrays_for(game(["a", "b"], ["a"]))


def test_a_policy_of_another_size_is_refused_by_its_own_shape():
    file = PolicyFile.of(game(None, ["a"]), {"table": np.ones((2, 1))})
    assert file.arrays_for(game(None, ["a", "b"], table=(2, 2)))["table"].tolist() == [[1, 0], [1, 0]]
    with pytest.raises(InputError, match=r"it has shape \(2, 1\), and this scenario needs shape \(3, 2\)"):
        file.arrays_for(game(None, ["a", "b"], table=(3, 2)))


def test_a_new_array_takes_its_default_and_an_old_one_of_zeros_is_dropped():
    defaults = {"gain": np.zeros(2), "new": np.array(7.0)}
    whole = completed({"gain": np.ones(2), "gone": np.zeros(3)}, defaults)
    assert {name: array.tolist() for name, array in whole.items()} == {"gain": [1, 1], "new": 7}
    for misfit in {"gain": np.ones(3)}, {"gain": np.ones(2), "gone": np.ones(1)}, {}:
        with pytest.raises(InputError, match="Use a policy made for"):
            completed(misfit, defaults)


def saved(tmp_path, text):
    (tmp_path / "policy.json").write_bytes(text.encode())
    return tmp_path / "policy.json"


SOUND = PolicyFile.of(game(["a", "b"], None), {"table": np.array([[0.1, -0.0], [2.0, 1e-9]]), "more": np.ones(1)})


def test_no_changed_character_of_a_policy_file_gives_other_numbers(tmp_path):
    text, refused = SOUND.model_dump_json(), 0
    for place, letter in enumerate(text):
        for other in "", chr(ord(letter) ^ 1):
            try:
                assert PolicyFile.read(saved(tmp_path, text[:place] + other + text[place + 1 :])) == SOUND
            except InputError:
                refused += 1
    assert refused > 1.9 * len(text)


def test_a_policy_file_in_another_layout_is_not_damaged(tmp_path):
    text = json.dumps(SOUND.model_dump(exclude_defaults=True), indent=4, sort_keys=True)
    text = text.replace("-0.0", "0").replace("2.0", "2").replace("1e-09", "0.000000001")
    assert PolicyFile.read(saved(tmp_path, "\ufeff" + text.replace("\n", "\r\n"))) == SOUND


def test_an_edited_policy_file_plays_once_its_checksum_is_removed(tmp_path):
    table = SOUND.model_dump()
    table["arrays"]["more"]["values"] = [5.0]
    with pytest.raises(InputError, match=r'policy.json: this policy is damaged.* remove its "checksum"'):
        PolicyFile.read(saved(tmp_path, json.dumps(table)))
    del table["checksum"]
    assert PolicyFile.read(saved(tmp_path, json.dumps(table))).arrays_for(game())["more"].tolist() == [5]


@pytest.mark.parametrize("name", ["nashwire/games/soccer/shipped-policy.json", "training/first-policy.json"])
def test_a_policy_that_comes_with_nashwire_is_refused_once_a_number_changes(name, tmp_path):
    PolicyFile.read(ROOT / name)
    table = json.loads((ROOT / name).read_text())
    table["arrays"]["tuning"]["values"][0] += 1
    (tmp_path / "policy.json").write_text(json.dumps(table))
    with pytest.raises(InputError, match="does not match its checksum"):
        PolicyFile.read(tmp_path / "policy.json")
