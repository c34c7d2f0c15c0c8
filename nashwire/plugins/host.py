"""What every game keeps beside a user's behaviour, and how that is saved in a checkpoint."""

import hashlib
import io
from typing import Any

import numpy as np

from nashwire.plugins.behaviour import Behaviour
from nashwire_games.attributes import load_attributes, save_attributes
from nashwire_games.interface import Arrays, Floats, Player
from nashwire_games.learner import prefixed, under
from nashwire_schemas.errors import NashwireError
from nashwire_schemas.messages import Json


class Host:
    """One agent's behaviour, with its random generator and the arrays that a user's learner has pushed."""

    def __init__(self, behaviour: Behaviour, *entropy: int) -> None:
        self.behaviour, self.rng = behaviour, np.random.default_rng(entropy)
        self.learned: Arrays = {}
        self.sends: bool | None = None
        self._as_made, self._kept_alive = self._fingerprints(), list(vars(behaviour).values())

    def adopt_learned(self, arrays: dict[str, Json]) -> None:
        self.learned = {name: np.array(values) for name, values in arrays.items()}

    def control(self, observation: Any) -> Floats:
        """The behaviour's action, checked against the built-in one's length. `sends` becomes its trigger's verdict."""
        action, size = np.array(self.behaviour.act(observation), dtype=np.float64), len(observation.builtin)
        if action.shape != (size,) or not np.abs(action).max() < 1e100:
            raise ValueError(f"{type(self.behaviour).__name__}.act gave {action}, not {size} finite numbers")
        if trigger := self._method("should_send"):
            self.sends = bool(trigger(observation))
        return action

    def save(self) -> bytes:
        """The generator, and what the behaviour's own `save` gives or else the attributes that have changed."""
        changed = [name for name, mark in self._fingerprints().items() if mark != self._as_made.get(name)]
        own = save() if (save := self._method("save")) else save_attributes(self.behaviour, changed)
        arrays: dict[str, Any] = prefixed("host/", save_attributes(self, ["rng"])) | {f"own/{k}": own[k] for k in own}
        np.savez_compressed(file := io.BytesIO(), allow_pickle=False, **arrays)
        return file.getvalue()

    def load(self, memory: bytes) -> None:
        arrays = dict(np.load(io.BytesIO(memory)))
        load_attributes(self, under("host/", arrays))
        if load := self._method("load"):
            load(under("own/", arrays))
        else:
            load_attributes(self.behaviour, under("own/", arrays))

    def _method(self, name: str) -> Any:
        """An optional method of the behaviour, or None. An attribute such as `self.load = 0.5` is none."""
        found = getattr(self.behaviour, name, None)
        return found if callable(found) else None

    def _fingerprints(self) -> dict[str, object]:
        """A digest of each attribute. One that cannot be saved, such as a loaded model, is known by its identity."""
        marks: dict[str, object] = {}
        for name, value in vars(self.behaviour).items():
            try:
                parts = save_attributes(self.behaviour, [name]).values()
                marks[name] = hashlib.sha256(b"".join(part.tobytes() for part in parts)).digest()
            except NashwireError:
                marks[name] = id(value)
        return marks


class Hosting(Player):
    """Mixed in before a built-in player that has a `host`."""

    host: Host

    def adopt_learned(self, arrays: dict[str, Json]) -> None:
        self.host.adopt_learned(arrays)

    def save(self) -> bytes:
        own = super().save()
        return len(own).to_bytes(4) + own + self.host.save()

    def load(self, memory: bytes) -> None:
        end = 4 + int.from_bytes(memory[:4])
        super().load(memory[4:end])
        self.host.load(memory[end:])
