"""A user's function, as a scenario holds it."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from nashwire_schemas.scenario import Table

MAX_TEXT = 100_000
MAX_NAME = 200
MAX_ENTRIES = 400  # of one argument

_Line = Annotated[str, Field(max_length=60)]
_Name = Annotated[str, Field(max_length=MAX_NAME)]
_Length = Annotated[int, Field(ge=1, le=MAX_ENTRIES, strict=True)]


class Formula(Table):
    """[A function of your own](functions.md), as a request gives it or a run stores it. A file has `FILE.py:NAME`."""

    source: Annotated[str, Field(max_length=MAX_TEXT)] | None = None
    """Python text of [plain arithmetic](functions.md#in-a-request), which is read and never run."""
    function: _Name | None = None
    """The name of the function in `source`. By default `f`."""
    operations: Annotated[tuple[_Line, ...], Field(min_length=1, max_length=2000, fail_fast=True)] | None = None
    """What the function [was found to compute](functions.md#what-is-stored)."""
    sizes: Annotated[tuple[_Length, ...], Field(min_length=2, max_length=4)] | None = None
    """With `operations`: the length of each of the function's arguments."""
    names: Annotated[tuple[_Name, ...], Field(max_length=MAX_ENTRIES, fail_fast=True)] | None = None
    """With a model's `operations`: a name, or an empty text, for each entry of the state."""
    origin: Annotated[str, Field(max_length=MAX_TEXT)] | None = None
    """With `operations`: the text that they came from. It is only a record, and is neither read nor run."""

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if (self.source is None) == (self.operations is None):
            raise ValueError("give either `source` or `operations`")
        form, others = ("operations", ["function"]) if self.operations else ("source", ["sizes", "names", "origin"])
        for key in others:
            if getattr(self, key) is not None:
                raise ValueError(f"{key} would have no effect beside {form}. Remove it")
        if self.operations and not self.sizes:
            raise ValueError("sizes is missing. Give the length of each of the function's arguments")
        if self.names is not None and self.sizes:
            given = [name for name in self.names if name]
            if len(self.sizes) != 2 or len(self.names) != self.sizes[0]:
                raise ValueError("names should have one entry for each entry of a model's state")
            if len(set(given)) < len(given) or not all(map(str.isidentifier, given)):
                raise ValueError("names should all differ, and be such as Python allows for a variable")
        return self
