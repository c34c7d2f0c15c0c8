"""A `Plant` as the platform sends it to an agent's process. A new field travels under its own name."""

from nashwire_games.pursuit.motion import Plant
from nashwire_schemas.messages import Json

_WIRE_NAMES = {"Ad": "drift", "Bd": "drive", "dimensions": "position", "process_noise": "shake"}
_WIRE_NAMES |= {"sensor_noise": "sensor"}
_LIMITS = "max_control", "max_speed"  # on the wire, one list


def as_message(plant: Plant) -> Json:
    """The `plant` of a `faults` message, from a plant on lists."""
    message = {_WIRE_NAMES.get(name, name): value for name, value in plant._asdict().items() if name not in _LIMITS}
    return message | {"limits": [getattr(plant, name) for name in _LIMITS]}


def read_plant(message: Json) -> Plant:
    """The inverse of `as_message`."""
    fields = message | dict(zip(_LIMITS, message["limits"], strict=True))
    return Plant(*(fields[_WIRE_NAMES.get(name, name)] for name in Plant._fields))
