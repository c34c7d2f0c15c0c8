"""`nashwire.save_network`: a PyTorch network as a soccer policy file."""

import os
from pathlib import Path
from typing import Any

from nashwire.reports.output import check_free, write_all
from nashwire_games.soccer.network import arrays_of, network_of
from nashwire_games.soccer.rules import LEFT
from nashwire_schemas.policies import PolicyFile


def save_network(
    network: Any,
    out: str | os.PathLike[str],
    *,
    masked: bool | None = None,
    normalization: Any = None,
    force: bool = False,
) -> None:
    """Write a policy file in which `network` chooses the left team's skills.

    The network must be linear layers, with Tanh or with ReLU between them, from an environment's observation to a score
    for each skill. What is to be saved is first compared with the network itself on random observations.

    Args:
        network: A model of Stable-Baselines3, a PyTorch module, or a list of modules that are applied in turn.
        out: The file to write.
        masked: Whether a player takes the best legal skill; otherwise the best of all, which is treated as an
            environment treats it. By default true, except for a model that knows no action masks, such as PPO, and
            for its layers.
        normalization: The `VecNormalize`, or Gymnasium's `NormalizeObservation`, through which the network saw its
            observations, or False if it saw them raw. By default a model's own; one that does not tell is refused.
        force: Replace `out` if it exists.
    """
    from nashwire.games.soccer.exporting.sources import source_of  # these two import PyTorch
    from nashwire.games.soccer.exporting.tracing import perceptron_of

    check_free(target := Path(out), force=force)
    source = source_of(network, normalization)
    perceptron = perceptron_of(source)
    arrays = arrays_of(
        perceptron.layers,
        relu=perceptron.relu,
        masked=source.masked if masked is None else masked,
        limits=perceptron.limits,
    )
    network_of(arrays, LEFT)  # refuses one that is too large
    text = PolicyFile.labelled("soccer", arrays, {}).model_dump_json() + "\n"
    write_all(target.parent, {target.name: lambda path: path.write_text(text)}, force=force)
