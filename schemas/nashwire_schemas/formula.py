"""A user's function, as a scenario holds it."""

from typing import Annotated

from pydantic import Field

from nashwire_schemas.scenario import Table


class Formula(Table):
    """A vehicle of your own, as a request gives it. A scenario file names it as `FILE.py:FUNCTION` instead."""

    source: Annotated[str, Field(max_length=100_000)]
    """The text of a Python file, which is read and never run."""
    function: Annotated[str, Field(max_length=200)] = "f"
    """The name of its function of the state and the control."""
