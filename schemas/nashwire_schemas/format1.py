"""Names for the numbers that stores and policy files of format 1 hold by position."""

import tomllib
from functools import cache
from pathlib import Path

from nashwire_schemas.runs import Labels


@cache
def soccer_names() -> dict[str, list[str]]:
    names: dict[str, list[str]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["soccer"]
    return names


def policy_labels(game: str) -> Labels:
    """What `Policies.labels` would have given."""
    if game != "soccer":
        return {}
    names = soccer_names()
    labels: Labels = {"tuning": [None, names["tuning"]]}
    labels["bias"] = labels["attack"] = [None, None, names["options"]]
    for side in "left", "right":
        labels[f"{side}.adaptive.tactics"] = [names["search_parameters"]]
        labels[f"{side}.adaptive.corrections"] = [names["styles"], names["search_parameters"]]
    return labels
