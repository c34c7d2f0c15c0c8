"""The files that `nashwire init` writes. Its Compose file is cut from the one that nashwire ships."""

import re
from pathlib import Path

import yaml

from nashwire_schemas.errors import InputError

_HERE = Path(__file__).parent
_HEADER = """\
# Plays scenario.toml in real time, with a container for each agent. After an edit: docker compose restart
# The image comes from `docker compose build` in a checkout of nashwire.
"""


def write_starter(game: str, folder: Path) -> list[str]:
    """Write the files, unless any of them is there already, and give their names."""
    sources = _HERE / game / "scenario.toml", _HERE / game / "controller.py", _HERE / "mosquitto.conf"
    texts = {source.name: source.read_text(encoding="utf-8") for source in sources}
    texts["docker-compose.yml"] = _compose_file(game)
    try:
        if there := [name for name in texts if (folder / name).exists()]:
            raise InputError(f"{folder} already has {', '.join(there)}. Choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    return list(texts)


def _compose_file(game: str) -> str:
    shipped = yaml.safe_load((_HERE / "docker-compose.yml").read_text(encoding="utf-8"))
    logins, broker, platform = (shipped["services"].pop(name) for name in ("logins", "broker", "platform"))
    agents = {name: agent for name, agent in shipped["services"].items() if f"--arena {game} " in agent["command"]}
    del logins["build"]
    logins["pull_policy"] = "never"
    logins["command"] = " ".join(h for h in logins["command"].split() if "/" not in h or h.startswith(f"{game}/"))
    broker["volumes"] = [volume.replace("./broker/", "./") for volume in broker["volumes"]]
    platform["command"] = re.sub(
        r"^.*? --mode", f"platform /study/scenario.toml --arena {game} --mode", platform["command"]
    )
    for agent in agents.values():
        del agent["deploy"]
        agent["command"] += " --plugin /study/controller.py:Controller"
    for service in platform, *agents.values():
        service["volumes"] = [*service["volumes"], ".:/study:ro"]
    services = {"logins": logins, "broker": broker, "platform": platform, **agents}
    return _HEADER + str(
        yaml.safe_dump({"services": services, "volumes": shipped["volumes"]}, sort_keys=False, width=120)
    )
