"""Where a broker is, and how to log in to it."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nashwire_schemas.errors import InputError
from nashwire_schemas.files import read_text


@dataclass(frozen=True)
class Address:
    """Printing one never shows its password."""

    host: str
    port: int
    tls: bool = False
    ca_file: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, url: str, login: Path | None = None, ca_file: Path | None = None) -> "Address":
        """From mqtt://[USER:PASSWORD@]HOST[:PORT] or mqtts://..., and a file that holds USER:PASSWORD."""
        advice = "--broker: write it as mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS"
        try:
            parts = urlsplit(url.strip())
            port = parts.port
        except ValueError:
            raise InputError(advice) from None
        if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname or port == 0:
            raise InputError(advice)
        tls = parts.scheme == "mqtts"
        if ca_file and not tls:
            raise InputError("--ca-file is for TLS. Write the broker as mqtts://HOST:PORT")
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        if login:
            username, colon, password = read_text(login, 2**20).strip().partition(":")
            if not colon:
                raise InputError(f"{login}: a login file holds one line, USER:PASSWORD")
        trusted = str(ca_file) if ca_file else None
        return cls(parts.hostname, port or (8883 if tls else 1883), tls, trusted, username, password)

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"
