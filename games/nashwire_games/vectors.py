"""The vectors of functions that run both as plain Python and compiled, and give the same bits either way.

Plain, a vector is a list, so that an agent's process needs no NumPy. Compiled, it is an array. To keep the bits equal,
such a function loops in a fixed order, and writes its results into vectors that its caller passes.
"""

from typing import Protocol, overload


class Vector(Protocol):
    """A list of floats, or a one-dimensional array."""

    def __len__(self) -> int: ...
    @overload
    def __getitem__(self, index: int, /) -> float: ...
    @overload
    def __getitem__(self, index: slice, /) -> "Vector": ...  # only to read: plain it is a copy, and compiled a view
    def __setitem__(self, index: int, value: float, /) -> None: ...


class Integers(Protocol):
    """A list of integers or truth values, or a one-dimensional array of them."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> int: ...
    def __setitem__(self, index: int, value: int, /) -> None: ...


class Matrix(Protocol):
    """A list of rows, or a two-dimensional array."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Vector: ...


class Matrices(Protocol):
    """A list of matrices, or a three-dimensional array."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Matrix: ...


def zeros(length: int) -> Vector:
    """Working space for the function that calls this.

    Compiled, the vector is on that function's stack. So make it outside any loop, do not return it, and keep it to a
    few thousand entries.
    """
    return [0.0] * length
