"""Each law is tried on a few random mixes in plain Python, and in the slow tests on more, compiled.

NASHWIRE_MIXES multiplies their number.
"""

import os

import pytest

_MORE = int(os.environ.get("NASHWIRE_MIXES", "1"))


@pytest.fixture(params=[False, pytest.param(True, marks=pytest.mark.slow)], ids=["plain", "compiled"])
def compiled(request):
    return request.param


@pytest.fixture
def seeds(compiled):
    return range(10**6, 10**6 + 40 * _MORE) if compiled else range(12 * _MORE)
