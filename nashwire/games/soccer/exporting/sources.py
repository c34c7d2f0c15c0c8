"""From what a user passes as a network to the way in which it scored the skills, normalisation included."""

import gc
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from nashwire_games.interface import Floats
from nashwire_games.soccer.network import FEATURE_COUNT, MASK, SKILL_COUNT
from nashwire_schemas.errors import InputError


class Normalization(NamedTuple):
    """A network's input is (features - mean) / deviation, clipped to plus or minus `clip` unless that is None."""

    mean: Floats
    deviation: Floats
    clip: float | None
    apply: Callable[[Floats], Any]  # the wrapper's own way of computing that, if it offers one


class Source(NamedTuple):
    """A network as it was trained."""

    module: Any  # holds all the layers, and perhaps others such as a critic's
    forward: Callable[[Any], Any]  # from a batch of inputs to the skills' scores
    normalization: Normalization | None
    masked: bool  # whether it chose among the legal skills alone, as far as can be told


def source_of(network: Any, wrapper: Any) -> Source:
    """`wrapper` is what normalised its observations, if the user has said."""
    if _is_a(type(network), "BaseAlgorithm"):
        return _of_model(network, wrapper)
    module = _as_module(network)
    model = _model_with(module)
    if _is_a(type(module), "BasePolicy"):
        if model is None:
            raise InputError(
                "network: a policy alone does not tell whether its observations were normalised. Give the model itself"
            )
        return _of_model(model, wrapper)
    if wrapper is None and model is not None and (_own_wrapper(model) or _saw_other_observations(model)):
        raise InputError(
            "network: these layers belong to a model that was trained on normalised observations, as under "
            "VecNormalize, and would choose otherwise without that. Give the model itself"
        )
    return Source(module, module, _normalization(wrapper), masked=True)


def _as_module(network: Any) -> Any:
    is_list = isinstance(network, list | tuple) or type(network) is torch.nn.ModuleList
    if is_list:
        return torch.nn.Sequential(*map(_as_module, network))
    if not isinstance(network, torch.nn.Module):
        raise InputError(
            f"network: a {type(network).__name__} cannot be saved. Give a model of Stable-Baselines3, a PyTorch "
            "module, or a list of modules"
        )
    return network


def _of_model(model: Any, wrapper: Any) -> Source:
    policy = model.policy
    shape, skills = policy.observation_space.shape, getattr(policy.action_space, "n", None)
    if shape != (FEATURE_COUNT,) or skills != SKILL_COUNT:
        raise InputError(
            f"network: this model has observations of shape {shape} and the actions {policy.action_space}. Only one "
            'that was trained in soccer with actions="skills" can be saved'
        )
    if wrapper is None:
        wrapper = _own_wrapper(model)
    if wrapper is None and _saw_other_observations(model):
        raise InputError(
            "network: this model was trained on observations that a wrapper had changed, and does not hold that "
            "wrapper. Give its VecNormalize or NormalizeObservation as `normalization`"
        )

    def forward(inputs: Any) -> Any:
        return policy.q_net(inputs) if hasattr(policy, "q_net") else policy.get_distribution(inputs).distribution.logits

    masked = "action_masks" in inspect.signature(model.predict).parameters
    return Source(policy, forward, _normalization(wrapper), masked)


def _is_a(kind: type, name: str) -> bool:
    """Whether a class descends from this one of Stable-Baselines3, which need not be installed."""
    return any(base.__name__ == name and base.__module__.startswith("stable_baselines3.") for base in kind.__mro__)


def _model_with(module: Any) -> Any:
    """The model of Stable-Baselines3 that shares weights with this module, if one is alive.

    Only the model knows of its VecNormalize, and a layer has no link to its model. So all objects are searched.
    """
    objects, weights = gc.get_objects(), set(module.parameters())
    kinds = {kind for kind in set(map(type, objects)) if _is_a(kind, "BaseAlgorithm")}
    models = (each for each in objects if type(each) in kinds and hasattr(each, "policy"))
    return next((model for model in models if not weights.isdisjoint(model.policy.parameters())), None)


def _own_wrapper(model: Any) -> Any:
    """The model's VecNormalize, if it has one that normalises observations."""
    wrapper = model.get_vec_normalize_env()
    return wrapper if wrapper is not None and wrapper.norm_obs else None


def _saw_other_observations(model: Any) -> bool:
    """Whether its last observations in training, which a saved model keeps too, cannot be an environment's own."""
    last = model._last_obs
    return last is not None and not (np.abs(last).max() <= 1 and np.isin(last[..., MASK:], (0, 1)).all())


def _normalization(wrapper: Any) -> Normalization | None:
    if wrapper is None or not getattr(wrapper, "norm_obs", True):
        return None
    if not hasattr(wrapper, "obs_rms") or np.shape(wrapper.obs_rms.mean) != (FEATURE_COUNT,):
        raise InputError(
            f"normalization: this {type(wrapper).__name__} has no means of {FEATURE_COUNT} features. Give the "
            "VecNormalize or the NormalizeObservation itself"
        )
    mean = np.array(wrapper.obs_rms.mean, float)
    deviation = np.sqrt(np.array(wrapper.obs_rms.var, float) + wrapper.epsilon)
    if hasattr(wrapper, "normalize_obs"):
        return Normalization(mean, deviation, float(wrapper.clip_obs), wrapper.normalize_obs)
    return Normalization(mean, deviation, None, lambda features: (features - mean) / deviation)
