"""The files that `nashwire init` writes: a game's starter scenario and controller, and a Compose stack for them."""

from importlib.resources import files
from pathlib import Path

from nashwire.registry import built_in_games, folder_of
from nashwire_schemas.errors import InputError

_HERE = Path(__file__).parent
_COMPOSE = "docker-compose.yml"
_FIRST_AGENT_UID = 11001
_AGENT = """
  {name}:
    <<: *agent
    hostname: {name}
    user: "{uid}:{uid}"
    command: {name} --arena {game} --login /logins/{game}.{name}.login --plugin /study/controller.py:Controller
"""


def write_starter(game: str, folder: Path) -> list[str]:
    """Write the files, unless any of them is there already, and give their names."""
    if game not in built_in_games():
        raise InputError(f"there is no starter for {game!r}. Use one of {', '.join(built_in_games())}")
    starter = folder_of(game) / "starter"
    sources = starter / "scenario.toml", starter / "controller.py", files("nashwire_broker") / "mosquitto.conf"
    texts = {source.name: source.read_text(encoding="utf-8") for source in sources}
    agents = (starter / "agents.txt").read_text(encoding="utf-8").split()
    try:
        if there := [name for name in (*texts, _COMPOSE) if (folder / name).exists()]:
            raise InputError(f"{folder} already has {', '.join(there)}. Choose another folder")
        folder.mkdir(parents=True, exist_ok=True)
        texts[_COMPOSE] = _compose_file(game, agents, folder.stat().st_gid)
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written: {error.strerror}") from None
    return list(texts)


def _compose_file(game: str, agents: list[str], group: int) -> str:
    uids = list(enumerate(agents, _FIRST_AGENT_UID))
    holders = "\n      ".join(f"{game}/{name}={uid}" for uid, name in uids)
    text = (_HERE / "compose.template.yml").read_text(encoding="utf-8")
    text = text.replace("GAME", game).replace("HOLDERS", holders).replace("FOLDER_GID", str(group))
    return text + "".join(_AGENT.format(name=name, uid=uid, game=game) for uid, name in uids)
