"""What the benchmarks of the runtime share. They start brokers and processes as the tests do."""

import contextlib
import os
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import ENDLESS, NASHWIRE, Api, Mosquitto, Process, free_port, nashwire_json, sets, until

__all__ = ["ENDLESS", "Rig", "nashwire_json", "sets", "spread", "until"]


class Rig(contextlib.ExitStack):
    """A scratch store and a Mosquitto. Whatever it starts is killed at the end."""

    def __enter__(self):
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        os.environ["NASHWIRE_HOME"] = str(self.folder)
        self.broker = Mosquitto(self.folder)
        self.callback(self.broker.kill)
        return self

    def spawn(self, *arguments):
        process = Process([*NASHWIRE, *arguments], self.folder / "log")
        self.callback(process.kill)
        return process

    def serve(self, *arguments):
        api = self.enter_context(Api(free_port()))
        api.process = self.spawn(*arguments, "--port", api.port)
        return api


def spread(values, form=".0f"):
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"
