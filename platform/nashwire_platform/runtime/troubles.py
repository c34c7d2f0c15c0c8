"""What went wrong with each agent's messages, in words for whoever is writing or wiring that agent."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

_SHOWN_BYTES = 160
_MAX_STRANGERS = 5
_MAX_EXPLAINED = 5
_WELCOME_SECONDS = 5.0  # how long an outside device may leave its welcome unanswered before that is logged

log = logging.getLogger("nashwire")


@dataclass
class _Welcome:
    """A welcome that has had no answer."""

    first_sent: float
    size: int = 0
    asked_with: tuple[str, int] = ("", 0)  # the run and epoch in the latest hello
    logged: bool = False


class Troubles:
    """Keeps each agent's latest refused message and unanswered welcome. It logs only the first of each."""

    def __init__(self, agents: Sequence[str]) -> None:
        self._agents = set(agents)
        self._refused: dict[str, str] = {}
        self._strangers: dict[str, str] = {}
        self._welcomes: dict[str, _Welcome] = {}
        self._logged: set[str] = set()

    def refused(self, name: str, kind: str, payload: bytes, why: str) -> None:
        """A message of this `kind`, from the topic of `name`, was not taken."""
        known = name in self._agents
        if not known and len(self._strangers) >= _MAX_STRANGERS:
            return
        if payload.endswith(b"\0"):
            why += "; it ends in a NUL byte, so send a C string without its terminator"
        sender = name if known else ascii(name[:64])
        account = f"{sender} sent a {kind} that was refused ({why}): {_excerpt(payload)}"
        (self._refused if known else self._strangers)[name] = account
        if name not in self._logged:
            self._logged.add(name)
            log.warning("%s", account)

    def welcomed(self, name: str, size: int, asked_with: tuple[str, int], now: float) -> None:
        """A hello that named this run and epoch was answered with a welcome of `size` bytes."""
        welcome = self._welcomes.setdefault(name, _Welcome(now))
        welcome.size, welcome.asked_with = size, asked_with

    def answered(self, name: str) -> None:
        """The agent has said that it is ready."""
        self._welcomes.pop(name, None)

    def clear(self, name: str) -> None:
        """The agent has joined or reported, so what was refused before is mended."""
        self._refused.pop(name, None)

    def last_refusal(self, name: str) -> str | None:
        return self._refused.get(name)

    def log_unanswered(self, names: Collection[str], now: float) -> None:
        """Tell of those among `names` whose welcomes are overdue, since a standing platform may wait for ever."""
        for name, welcome in self._welcomes.items():
            if name in names and not welcome.logged and now - welcome.first_sent > _WELCOME_SECONDS:
                welcome.logged = True
                log.warning("%s", _unanswered(name, welcome))

    def explain(self, absent: Sequence[str]) -> list[str]:
        """A sentence on each thing that kept these agents from joining, as far as anything was heard of them."""
        lines = []
        for name in absent:
            if name in self._welcomes:
                lines.append(_unanswered(name, self._welcomes[name]))
            if name in self._refused:
                lines.append(self._refused[name])
        return [*lines[:_MAX_EXPLAINED], *self._strangers.values()]

    def is_silent(self, name: str) -> bool:
        return name not in self._welcomes and name not in self._refused


def _unanswered(name: str, welcome: _Welcome) -> str:
    run, epoch = welcome.asked_with
    if run or epoch:
        return (
            f"{name} was welcomed, but its hello names run {run!a} and epoch {epoch}. Answer with the run and the "
            "epoch of the welcome"
        )
    return (
        f"{name} said hello, but its welcome of {welcome.size:,} bytes got no answer. Check that its MQTT buffer takes "
        "that much, that it subscribes to its inbox first, and that its next hello names the run and the epoch"
    )


def _excerpt(payload: bytes) -> str:
    """The start and the end of a payload, with all but printable ASCII escaped."""
    half = _SHOWN_BYTES // 2
    parts = [payload] if len(payload) <= _SHOWN_BYTES else [payload[:half], payload[-half:]]
    return f"{len(payload):,} bytes, " + " ... ".join(repr(part)[1:] for part in parts)
