import pytest

import nashwire


@pytest.fixture
def chase():
    """The result of a stored pursuit run with a crash, whose name would be a formula and mathematical text."""
    crash = {"agent": "pursuer-2", "kind": "crash", "at": 1.0, "until": 2.0}
    return nashwire.run("pursuit", mode="local", set={"name": r"=1+$\frac{$ \x", "faults": [crash]})


@pytest.fixture
def match():
    return nashwire.run("soccer", mode="local", set={"duration": 60.0, "players": 3})
