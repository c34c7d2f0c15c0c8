"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from nashwire_schemas.runs import Mode

OPPONENT = "Soccer's right team: a style, a scenario, a policy file, shipped, or TEAM+POLICY."
Scenario = Annotated[str, Argument(metavar="SCENARIO", help="A TOML file, or the name of a built-in scenario.")]
ModeChoice = Annotated[
    Mode, Option(case_sensitive=False, help="In one process, over MQTT at full speed, or over MQTT by the wall clock.")
]
Seed = Annotated[int | None, Option(metavar="N", help="Replaces the scenario's seed.")]
Sets = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="Overrides a key. May be repeated.")]
Policy = Annotated[Path | None, Option(metavar="FILE", help="The policy to start from.")]
Broker = Annotated[
    str | None, Option(metavar="URL", envvar="NASHWIRE_BROKER", help="mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS.")
]
Login = Annotated[
    Path | None, Option(metavar="FILE", envvar="NASHWIRE_LOGIN", help="Holds USER:PASSWORD for the broker.")
]
CaFile = Annotated[
    Path | None,
    Option(metavar="FILE", envvar="NASHWIRE_CA_FILE", help="Certificates to trust instead of the system's."),
]
CertFile = Annotated[
    Path | None, Option(metavar="FILE", envvar="NASHWIRE_CERT_FILE", help="A client certificate to show the broker.")
]
KeyFile = Annotated[
    Path | None, Option(metavar="FILE", envvar="NASHWIRE_KEY_FILE", help="Its private key, if that is a separate file.")
]
Rehearse = Annotated[bool, Option("--rehearse", help="The left team senses as under RoboCup's competition rules.")]
Workers = Annotated[int | None, Option(metavar="N", help="Processes to use; by default one a core.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to use instead of the local cores.")]
Plugins = Annotated[
    list[str] | None, Option("--plugin", metavar="FILE.py:CLASS", help="Registers a class that a scenario may name.")
]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]


def overrides(sets: list[str] | None) -> dict[str, Any]:
    from nashwire_schemas.overrides import parse_override

    table: dict[str, Any] = {}
    for key, value in map(parse_override, sets or []):
        table.pop(key, None)  # they are applied in order, so a key that is given again moves to the end
        table[key] = value
    return table
