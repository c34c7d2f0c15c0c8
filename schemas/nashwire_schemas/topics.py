"""The MQTT topics of one arena."""

import re

from nashwire_schemas.errors import InputError

DEFAULT_ARENA = "main"
NAME_PATTERN = r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
AGENT_KINDS = ("hello", "report", "reports", "bye")


def checked_name(what: str, name: str) -> str:
    """A name that is safe as one level of a topic, and as the name of a file."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise InputError(f"{what} {name!r}: use up to 64 letters, digits, - and _, starting with a letter or digit")
    return name


class Topics:
    """The platform publishes `frame`, `notice`, `echo` and each inbox. An agent publishes only under its own name."""

    def __init__(self, arena: str) -> None:
        self.root = f"nashwire/{checked_name('arena', arena)}"
        self.frame, self.notice, self.echo = (f"{self.root}/{leaf}" for leaf in ("frame", "notice", "echo"))

    def inbox(self, agent: str) -> str:
        return f"{self.root}/agents/{agent}/inbox"

    def sent_by(self, agent: str, kind: str) -> str:
        return f"{self.root}/agents/{agent}/{kind}"
