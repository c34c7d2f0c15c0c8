import textwrap

import pytest

from support.cars import CAR_FILE, IMPORTS


@pytest.fixture
def car_file(tmp_path):
    """Writes car.py beside a scenario that names it, and gives the scenario's path."""

    def write(source):
        (tmp_path / "car.py").write_text(IMPORTS + textwrap.dedent(source))
        (tmp_path / "car.toml").write_text(CAR_FILE)
        return tmp_path / "car.toml"

    return write
