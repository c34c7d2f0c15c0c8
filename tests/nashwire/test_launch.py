"""A run whose own processes die before it begins."""

import pytest

from support import nashwire

DEADLY = """
import os, signal
import nashwire

class Leaves(nashwire.Behaviour):
    def __init__(self):
        os._exit(7)

class KillsTheForkserver(nashwire.Behaviour):
    def __init__(self):
        os.kill(os.getppid(), signal.SIGKILL)
        os._exit(0)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "told"),
    [("Leaves", "the process of evader ended with status 7"), ("KillsTheForkserver", "that starts the agents ended")],
)
def test_the_run_fails_at_once_and_says_who_died(tmp_path, kind, told):
    (tmp_path / "deadly.py").write_text(DEADLY)
    behaviour = f'--set=behaviours=[{{agent="evader", use="{tmp_path}/deadly.py:{kind}"}}]'
    assert told in nashwire("run", "pursuit", behaviour, "--set=network.join_timeout=3600", status=1).stderr
