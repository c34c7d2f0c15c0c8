"""Lets compiled code call the functions of `layout` and `passes`. Code that does must count `SOURCES` among its own."""

import inspect
from pathlib import Path

from nashwire_games.compiling import callable_from_compiled
from nashwire_games.perceptron import layout, passes

SOURCES = Path(layout.__file__), Path(passes.__file__), Path(__file__)

for _module in layout, passes:
    _functions = (function for _, function in inspect.getmembers(_module, inspect.isfunction))
    callable_from_compiled(*(function for function in _functions if function.__module__ == _module.__name__))
