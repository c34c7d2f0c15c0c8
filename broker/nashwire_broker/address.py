"""Where a broker is, and how to log in to it."""

import shlex
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from nashwire_schemas.errors import InputError
from nashwire_schemas.files import read_text


@dataclass(frozen=True)
class Address:
    """A broker's host and port, and the credentials for it. Printing one never shows its password."""

    host: str
    port: int
    tls: bool = False
    ca_file: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    cert_file: str | None = None
    key_file: str | None = None

    @classmethod
    def parse(
        cls,
        url: str,
        login: Path | None = None,
        ca_file: Path | None = None,
        cert_file: Path | None = None,
        key_file: Path | None = None,
    ) -> "Address":
        """From mqtt://[USER:PASSWORD@]HOST[:PORT] or mqtts://..., and the files of the options with these names."""
        advice = "--broker: write it as mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS"
        try:
            parts = urlsplit(url.strip())
            port = parts.port
        except ValueError:
            raise InputError(advice) from None
        if parts.scheme not in ("mqtt", "mqtts") or not parts.hostname or port == 0:
            raise InputError(advice)
        if parts.path.strip("/") or parts.query or parts.fragment:
            raise InputError(f"{advice}, with nothing after the port")
        tls = parts.scheme == "mqtts"
        if (ca_file or cert_file) and not tls:
            raise InputError(f"--{'ca' if ca_file else 'cert'}-file is for TLS. Write the broker as mqtts://HOST:PORT")
        if key_file and not cert_file:
            raise InputError("--key-file is the key of a client certificate. Give that with --cert-file")
        username, password = (part and unquote(part) for part in (parts.username, parts.password))
        if login and username:
            raise InputError("--login: the broker's URL has a login too. Give only one")
        if login:
            username, password = read_login(login)
        trusted, certificate, key = (str(file) if file else None for file in (ca_file, cert_file, key_file))
        return cls(parts.hostname, port or (8883 if tls else 1883), tls, trusted, username, password, certificate, key)

    def tls_context(self) -> ssl.SSLContext:
        """Checks the broker's certificate and host name, and offers the client certificate if there is one."""
        try:
            context = ssl.create_default_context(cafile=self.ca_file)
        except OSError as error:
            raise InputError(f"--ca-file {self.ca_file}: no certificate can be read: {error}") from None
        if self.ca_file:
            # Python 3.13 demands extensions that a CA made by the recipe in mosquitto-tls(7) does not have.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if self.cert_file:
            try:
                context.load_cert_chain(self.cert_file, self.key_file, password="")  # never ask at the terminal
            except OSError as error:
                raise InputError(
                    f"--cert-file {self.cert_file}: cannot be used: {error}. Give a PEM certificate, and its key "
                    "with no passphrase in the same file or in --key-file"
                ) from None
        return context

    def options(self, login: Path | None = None) -> str:
        """What to give `nashwire agent` to reach this broker."""
        return shlex.join(["--broker", str(self), *(["--login", str(login)] if login else [])])

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"


def read_login(file: Path) -> tuple[str, str]:
    """The user name and password in a login file."""
    username, colon, password = read_text(file, 2**20).strip().partition(":")
    if not colon:
        raise InputError(f"{file}: a login file holds one line, USER:PASSWORD")
    return username, password
