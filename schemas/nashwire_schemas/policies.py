"""Policy files: named arrays of numbers as JSON, which can hold no code."""

import hashlib
import json
from itertools import zip_longest
from pathlib import Path
from typing import Annotated, Any, Literal, Protocol, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from nashwire_schemas import format1
from nashwire_schemas.errors import InputError
from nashwire_schemas.files import parse_json, read_text
from nashwire_schemas.runs import Labels
from nashwire_schemas.scenario import AnyCase, Scenario, Table
from nashwire_schemas.validation import validated

MAX_POLICY_BYTES = 64 * 2**20

_Arrays: TypeAlias = dict[str, NDArray[Any]]
_Axis: TypeAlias = Annotated[list[str], Field(max_length=100_000, fail_fast=True)] | None


class _Policies(Protocol):
    def shapes(self) -> dict[str, tuple[int, ...]]: ...

    def labels(self) -> Labels: ...


class _Game(Protocol):
    @property
    def scenario(self) -> Scenario: ...

    @property
    def policies(self) -> _Policies: ...


class StoredArray(Table):
    """An array, flattened in row-major order. `labels` has for each axis the names of its indices, or null."""

    shape: Annotated[list[Annotated[int, Field(ge=0, le=2**31)]], Field(max_length=8)]
    values: Annotated[list[Annotated[float, Field(ge=-1e30, le=1e30)]], Field(fail_fast=True)]
    labels: Annotated[list[_Axis], Field(max_length=8)] = []


class PolicyFile(Table):
    """A policy, as stored and as sent over HTTP. One that is written or edited by hand has no `checksum`."""

    format: Literal[1, 2, 3]
    game: Annotated[str, AnyCase]
    checksum: Annotated[str, Field(max_length=100), AnyCase] | None = None
    arrays: dict[str, StoredArray]

    @model_validator(mode="after")
    def _undamaged(self) -> Self:
        if self.checksum not in (None, self._right_checksum()):
            raise ValueError(
                "this policy is damaged: it does not match its checksum. Restore it from a copy or, if you changed it "
                'on purpose, remove its "checksum"'
            )
        return self

    def _right_checksum(self) -> str:
        """The SHA-256 of what the file says, however it is spelt: in any layout or order of keys, and with 0 for -0."""
        arrays = sorted(self.arrays.items())
        outline = [(name, array.shape, array.labels, len(array.values)) for name, array in arrays]
        digest = hashlib.sha256(json.dumps([self.format, self.game, outline]).encode())
        for _, array in arrays:
            digest.update((np.array(array.values) + 0.0).astype("<f8").tobytes())
        return digest.hexdigest()

    @classmethod
    def of(cls, game: _Game, policy: _Arrays) -> "PolicyFile":
        """The file for a policy of this game."""
        return cls.labelled(game.scenario.game, policy, game.policies.labels())

    @classmethod
    def labelled(cls, game: str, policy: _Arrays, labels: Labels) -> "PolicyFile":
        """The file for a policy whose game is known only by its name and labels."""
        arrays = {
            name: StoredArray(shape=list(array.shape), values=array.ravel().tolist(), labels=labels.get(name, []))
            for name, array in policy.items()
        }
        file = cls(format=3, game=game, arrays=arrays)
        return file.model_copy(update={"checksum": file._right_checksum()})

    @classmethod
    def read(cls, path: Path) -> "PolicyFile":
        return validated(cls, parse_json(read_text(path, MAX_POLICY_BYTES), str(path)), str(path))

    def arrays_for(self, game: _Game) -> _Arrays:
        """The arrays as floats, with each labelled axis in the order that the game has today."""
        wanted, labels = game.scenario.game, game.policies.labels()
        if self.game != wanted:
            raise InputError(f"policy: it is for the game {self.game!r}. Give one for {wanted!r}")
        for name, shape in game.policies.shapes().items():
            own = tuple(self.arrays[name].shape) if name in self.arrays else shape
            if any(a != b and not named for a, b, named in zip_longest(own, shape, labels.get(name, []))):
                raise _misfit(name, f"shape {own}", f"shape {shape}")
        implied, arrays = format1.policy_labels(self.game) if self.format == 1 else {}, {}
        for name, stored in self.arrays.items():
            try:
                arrays[name] = np.array(stored.values).reshape(stored.shape)
            except ValueError as error:
                raise InputError(f"policy: an array's values do not fill its shape: {error}") from None
            axes = zip(stored.labels or implied.get(name, []), labels.get(name, []), strict=False)
            for axis, (old, new) in enumerate(axes):
                if old is not None and new is not None:
                    arrays[name] = _reordered(name, arrays[name], axis, old, new)
        return arrays


def _reordered(name: str, array: NDArray[Any], axis: int, old: list[str], new: list[str]) -> NDArray[Any]:
    """Move the slices along an axis from the labels `old` to `new`. A new label gets zeros."""
    places = {label: place for place, label in enumerate(old)}
    if array.shape[axis : axis + 1] != (len(old),) or len(places) < len(old):
        raise InputError(
            f"policy: the array {name!r} has shape {array.shape}, and axis {axis} needs a different label for each "
            f"index. It has {len(places)}"
        )
    for label in sorted(places.keys() - set(new)):
        if array.take(places[label], axis).any():
            raise InputError(
                f"policy: {name!r} has a number for {label!r}, which this game does not have. Set it to 0, and remove "
                "any checksum"
            )
    if not array.size:  # its other axes may be of any length, and `completed` refuses it
        return array
    padded = np.insert(array, len(old), 0.0, axis)
    return padded.take([places.get(label, len(old)) for label in new], axis)


def completed(policy: _Arrays, defaults: _Arrays) -> _Arrays:
    """The policy with exactly the arrays of `defaults`, so that one from before an array came or went still plays.

    A missing array takes its default, and an unknown one of zeros is dropped. Any other misfit raises `InputError`.
    """
    kept = {name: array for name, array in policy.items() if name in defaults or array.any()}
    whole = defaults | kept if kept else {}
    for name in sorted(whole.keys() | defaults.keys()):
        found, wanted = (f"shape {arrays[name].shape}" if name in arrays else "none" for arrays in (whole, defaults))
        if found != wanted:
            raise _misfit(name, found, wanted)
    return whole


def _misfit(name: str, found: str, wanted: str) -> InputError:
    return InputError(
        f"policy: for the array {name!r} it has {found}, and this scenario needs {wanted}. "
        "Use a policy made for a scenario of this kind and size"
    )
