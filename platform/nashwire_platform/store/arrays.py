"""Named arrays as bytes: MessagePack of each one's type, shape and data. Never a pickle."""

import msgspec
import numpy as np

from nashwire_games.interface import Arrays

_Packed = dict[str, dict[str, tuple[str, tuple[int, ...], bytes]]]


def pack(groups: dict[str, Arrays]) -> bytes:
    return msgspec.msgpack.encode(
        {
            group: {name: (array.dtype.str, array.shape, array.tobytes()) for name, array in arrays.items()}
            for group, arrays in groups.items()
        }
    )


def unpack(data: bytes) -> dict[str, Arrays]:
    return {
        group: {name: np.frombuffer(raw, kind).reshape(shape).copy() for name, (kind, shape, raw) in arrays.items()}
        for group, arrays in msgspec.msgpack.decode(data, type=_Packed).items()
    }
