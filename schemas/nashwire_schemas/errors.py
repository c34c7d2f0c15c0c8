"""The errors that a user sees as a message instead of a traceback."""


class NashwireError(Exception):
    """Something went wrong, and the message says what to do about it."""

    exit_status = 1


class InputError(NashwireError):
    """The caller's fault: a scenario, file, option or request that cannot be used."""

    exit_status = 2


class PeerError(NashwireError):
    """Another party's fault: a broker, agent or disk that did not do its part."""
