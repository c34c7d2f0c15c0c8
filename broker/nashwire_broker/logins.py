"""Logins for Mosquitto: a file for each holder, and the `passwords` and `acl` files that the broker reads."""

import base64
import hashlib
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

from nashwire_broker.address import read_login
from nashwire_schemas.errors import InputError
from nashwire_schemas.files import read_text
from nashwire_schemas.topics import AGENT_KINDS, Topics, checked_name

_SERVICES = {"platform": ["readwrite nashwire/#"], "health": ["read $SYS/broker/uptime"]}


def issue(folder: Path, holders: Sequence[str], broker_uid: int | None, settings: Path | None = None) -> list[Path]:
    """Give each holder a login unless it has one, and name their files. The arguments are those of `nashwire login`."""
    files, configuration = [], read_text(settings, 2**20) if settings else None
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for holder in holders:
            name, equals, uid = holder.partition("=")
            if equals and not uid.isdecimal():
                raise InputError(f"{holder}: what follows = must be the number of a user")
            user = _user(name)
            files.append(folder / f"{user}.login")
            if not files[-1].exists():
                write_login(files[-1], user, int(uid) if uid else None)
            elif uid:
                os.chown(files[-1], int(uid), int(uid))
        logins = [read_login(file) for file in sorted(folder.glob("*.login"))]
        _write(folder / "passwords", "".join(password_line(*login) for login in logins), broker_uid)
        _write(folder / "acl", "\n".join(_rights(user) for user, _ in logins), broker_uid)
        if configuration:
            _write(folder / "mosquitto.conf", configuration, broker_uid)
    except OSError as error:
        raise InputError(f"{folder}: the logins cannot be written: {error.strerror}") from None
    except OverflowError:
        raise InputError("the number of a user is too large. Give one that `id -u` could print") from None
    return files


def _user(holder: str) -> str:
    arena, slash, agent = holder.partition("/")
    if holder in _SERVICES:
        return holder
    if not slash:
        raise InputError(f"{holder}: name an agent as ARENA/AGENT, such as main/pursuer-1")
    return f"{checked_name('arena', arena)}.{checked_name('agent', agent.lower())}"


def _rights(user: str) -> str:
    rights = _SERVICES.get(user)
    if rights is None:
        arena, _, agent = user.partition(".")
        topics = Topics(arena)
        rights = [f"read {topic}" for topic in (topics.frame, topics.notice, topics.inbox(agent))]
        rights += [f"write {topics.sent_by(agent, kind)}" for kind in AGENT_KINDS]
    return f"user {user}\n" + "".join(f"topic {right}\n" for right in rights)


def password_line(user: str, password: str) -> str:
    """A line of Mosquitto's password file, as salted SHA-512: the one form that versions 1.6, 2.0 and 2.1 all read.

    A slower hash would add nothing for a password of 192 random bits.
    """
    salt = secrets.token_bytes(12)
    key = hashlib.sha512(password.encode() + salt).digest()
    return f"{user}:$6${base64.b64encode(salt).decode()}${base64.b64encode(key).decode()}\n"


def write_login(file: Path, user: str, uid: int | None = None) -> None:
    """Make a login with a random password, in a file that only its owner can read."""
    _write(file, f"{user}:{secrets.token_urlsafe(24)}\n", uid)


def _write(file: Path, text: str, uid: int | None) -> None:
    """Replace a file in one step with one that only its owner can read."""
    draft = file.with_name(f".{file.name}.{secrets.token_hex(4)}")
    try:
        draft.touch(0o600)
        draft.write_text(text)
        if uid is not None:
            os.chown(draft, uid, uid)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
