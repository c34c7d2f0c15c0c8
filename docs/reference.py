"""Writes keys.md and python.md from the descriptions in the code: `python docs/reference.py`.

A key or an attribute is described by a string on the line below it, or else by a comment at the end of its line.
"""

import ast
import inspect
import json
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import BaseModel

import nashwire
import nashwire.games
from nashwire.envs.session import Session
from nashwire.experiments.sweeps.results import Sweep
from nashwire.games.pursuit.solving import Nash
from nashwire_games.soccer.styles import Tuning
from nashwire_schemas.pursuit import PursuitScenario
from nashwire_schemas.scenario import Scenario
from nashwire_schemas.soccer import SoccerScenario
from nashwire_schemas.validation import tables_in

NOTICE = "<!-- Written by `python docs/reference.py` from the code. Edit the descriptions there. -->"
KEYS = """# Scenario keys

Every key of a [scenario](scenarios.md): those of [every game](#every-game), of [pursuit](#pursuit) and of
[soccer](#soccer). `[name]` is a TOML table, and `[[name]]` a list of tables. Bounds of 1e9 or more are not shown."""
LARGE = 1e9
PYTHON = """# Python names

Everything that `import nashwire` gives. `help(nashwire.run)` shows the same text. Wherever a `scenario` is asked for,
give a built-in name, the path of a TOML file, or a dict of the same [keys](keys.md).

```python
import nashwire

nash = nashwire.solve("pursuit")
result = nashwire.run("pursuit", mode="local", seed=3, set={"noise.sensor": 0.001})
assert abs(result["game_value"] / nash.value - 1) < 1e-3
assert nashwire.replay(result["run_id"])["matches"]
```"""
GAMES = """## Games

`nashwire.games` has the parts of [a game of your own](plugins.md#games). For `Game`, `Kit`, `Player` and `World`, these
are the methods that you must write."""
SECTIONS = {
    "Runs": "run solve Nash replay import_log",
    "Stored runs": "load StoredRun",
    "Experiments": "sweep Sweep evaluate train",
    "Environments": "parallel_env gym_env vector_env sb3_env batch_env options save_network",
    "Plug-ins": "Behaviour PursuitObservation SoccerObservation Learner Lesson Hardware register",
    "Errors": "NashwireError InputError",
}
UNNAMED = {"Nash": Nash, "Sweep": Sweep, "options": Session}  # users meet these, but never import them
INTERNAL = {"of", "chosen", "can_merge"}


def descriptions(kind: type) -> dict[str, str]:
    """Each attribute that this class itself declares, with its description or an empty text."""
    source = textwrap.dedent(inspect.getsource(kind))
    found = {}
    for statement, following in pairwise([*ast.parse(source).body[0].body, None]):
        if isinstance(statement, ast.AnnAssign | ast.Assign):
            target = statement.target if isinstance(statement, ast.AnnAssign) else statement.targets[0]
            comment = source.splitlines()[statement.end_lineno - 1].partition("  # ")[2]
            text = following.value.value if isinstance(following, ast.Expr) else comment[:1].upper() + comment[1:]
            found[target.id] = " ".join(text.split())
    return found


def table(headings: list[str], rows: list[list[str]]) -> str:
    cells = [[cell.replace("|", r"\|").removesuffix(".") for cell in row] for row in [headings, *rows]]
    lines = [f"| {' | '.join(row)} |" for row in cells]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]])


def allowed(schema: dict[str, Any]) -> str:
    """A key's JSON Schema in a few words."""
    match schema:
        case {"anyOf": forms}:
            return " or ".join(dict.fromkeys(allowed(form) for form in forms if form != {"type": "null"}))
        case {"enum": words}:
            return ", ".join(f"`{word}`" for word in words)
        case {"type": "array"}:
            entry, most = schema.get("items", {}), schema.get("maxItems")
            size = "" if most is None else f" of {'' if schema.get('minItems') == most else 'up to '}{most:,}"
            return f"list of {allowed(entry)}" if "enum" in entry else f"list{size}"
        case {"type": "number" | "integer" as kind}:
            signs = {"minimum": "from", "exclusiveMinimum": "above", "maximum": "to"}
            bounds = [
                f"{word} {schema[key]:,.10g}" for key, word in signs.items() if abs(schema.get(key, LARGE)) < LARGE
            ]
            return " ".join([kind, *bounds]).replace("above 0 to", "above 0, up to")
    return {"string": "text", "boolean": "true or false"}.get(schema.get("type"), "table")


def default(model: type[BaseModel], key: str, description: str) -> str:
    field = model.model_fields[key]
    if field.is_required():
        return "required"
    if "by default" in description.lower() or field.default_factory or field.default in (None, [], {}):
        return ""
    return f"`{json.dumps(field.default)}`"


def tables_of(model: type[BaseModel], path: str = "", shown: str = "") -> Iterator[tuple[type[BaseModel], str]]:
    """Each class that declares keys of this table or of one inside it, with that table's name as TOML writes it."""
    yield from ((base, shown) for base in reversed(model.__mro__) if issubclass(base, BaseModel) and base.model_fields)
    for key, field in model.model_fields.items():
        for inner in tables_in(field.annotation):
            listed = model.model_json_schema()["properties"][key].get("type") == "array"
            yield from tables_of(inner, f"{path}{key}.", f"`{'[' * (1 + listed)}{path}{key}{']' * (1 + listed)}`")


def key_rows(model: type[BaseModel]) -> list[list[str]]:
    schemas, rows = model.model_json_schema()["properties"], []
    for key, description in descriptions(model).items():
        if description:
            rows.append([f"`{key}`", allowed(schemas[key]), default(model, key, description), description])
        elif key not in model.__base__.model_fields:
            raise ValueError(f"{model.__name__}.{key} has no description. Put a string on the line below it")
    return rows


def keys_page() -> str:
    parts, done = [NOTICE, KEYS], set()
    for title, scenario in ("Every game", Scenario), ("Pursuit", PursuitScenario), ("Soccer", SoccerScenario):
        places: dict[type[BaseModel], list[str]] = {}
        for model, place in tables_of(scenario):
            if model not in done:
                places.setdefault(model, []).append(place)
        done |= places.keys()
        for model, names in places.items():
            game = "" if scenario is Scenario else f"{title} "
            parts += [f"### {game}{', '.join(names)}" if names[0] else f"## {title}", model.__doc__]
            parts.append(table(["Key", "Values", "Default", "Meaning"], key_rows(model)))
    rows = [[f"`{key}`", f"`{Tuning._field_defaults[key]}`", text] for key, text in descriptions(Tuning).items()]
    parts += ["### Soccer `tuning`", f"{inspect.getdoc(Tuning)} Set one as `left.tuning.NAME`."]
    parts.append(table(["Name", "In the style `balanced`", "Meaning"], rows))
    return "\n\n".join(filter(None, parts)) + "\n"


def parameters(function: Any) -> str:
    """Those of a function as a caller writes them, with no types."""
    arguments = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].args
    for node in ast.walk(arguments):
        node.annotation = None
    return re.sub(r"lambda.*?: None", "...", re.sub(r"^self(, )?", "", ast.unparse(arguments)))


def parsed(documented: Any) -> tuple[str, dict[str, list[list[str]]]]:
    """A docstring's text, and by heading the rows of its sections, such as `Args:`."""
    text, *sections = re.split(r"\n\n(\w+):\n", inspect.getdoc(documented))
    rows = {}
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        entries = [" ".join(entry.split()).partition(": ") for entry in re.split(r"\n(?= {4}\S)", body)]
        rows[heading] = [[re.sub(r"(\w+)", r"`\1`", name), what] if what else [name] for name, _, what in entries]
    return text, rows


def member_rows(kind: type) -> list[list[str]]:
    """The described attributes and methods of the class itself. Of an abstract class, those that must be written."""
    fields = getattr(kind, "_fields", ())
    texts = {name: text for name, text in descriptions(kind).items() if text or name in fields}
    for name, member in vars(kind).items():
        called = inspect.isfunction(member)
        if (called or isinstance(member, property | cached_property)) and member.__doc__ and name[0] != "_":
            text, sections = parsed(member)
            words = [*text.split(), *(": ".join(row) for row in sections.get("Args", []))]
            texts[f"{name}({parameters(member)})" if called else name] = " ".join(words)
    shown = getattr(kind, "__abstractmethods__", None) or {name.split("(")[0] for name in texts} - INTERNAL
    return [[f"`{name}`", text] for name, text in texts.items() if name.split("(")[0] in shown]


def entry(name: str, thing: Any) -> list[str]:
    text, sections = parsed(thing)
    if thing is Session:
        return ["### Options of every environment", table(["Argument", "Meaning"], sections["Args"])]
    parts, is_class = [f"### `{name}`"], inspect.isclass(thing)
    if name.islower():
        call = f"nashwire.{name}({parameters(thing.__init__ if is_class else thing)})"
        parts.append(f"```py\n{textwrap.fill(call, 110, subsequent_indent='    ')}\n```")
    parts.append(text)
    members = sections.pop("Attributes", []) + (member_rows(thing) if is_class and thing is not Scenario else [])
    for heading, rows in sections.items():
        named = {"Args": "Argument"}.get(heading, heading)
        parts.append(table([named, "Meaning"], rows) if rows[0][1:] else f"{heading}: {rows[0][0]}")
    return parts + [table(["Member", "Meaning"], members)] * bool(members)


def python_page() -> str:
    named = {name: getattr(nashwire, name) for name in nashwire.__all__} | UNNAMED
    parts = [NOTICE, PYTHON]
    for title, names in SECTIONS.items():
        parts += [f"## {title}", *(part for name in names.split() for part in entry(name, named.pop(name)))]
    if named:
        raise ValueError(f"add {', '.join(named)} to SECTIONS in {__file__}")
    parts.append(GAMES)
    for name in dir(nashwire.games):
        if name not in nashwire.__all__:
            parts += entry(f"games.{name}", getattr(nashwire.games, name))
    return "\n\n".join(parts) + "\n"


def pages() -> dict[Path, str]:
    folder = Path(__file__).parent
    return {folder / "keys.md": keys_page(), folder / "python.md": python_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text)
