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


_REMEDY = (
    "Give the VecNormalize or NormalizeObservation of its training as `normalization`, or normalization=False if "
    "there was none"
)


def source_of(network: Any, wrapper: Any) -> Source:
    """`wrapper` is what normalised its observations, False if nothing did, or None if the user has not said."""
    if _is_a(type(network), "BaseAlgorithm"):
        return _of_policy(network.policy, network, wrapper)
    module = _as_module(network)
    model, policy = _owners_of(module)
    if _is_a(type(module), "BasePolicy"):
        return _of_policy(policy, model, wrapper)
    if policy is None:
        return Source(module, module, _normalization(wrapper), masked=True)
    if wrapper is None and _training_wrapper(model) is not None:
        raise InputError(
            "network: these layers belong to a model that was trained on normalised observations, and would choose "
            "otherwise without that. Give the model itself, or its VecNormalize as `normalization`"
        )
    return Source(module, module, _normalization(wrapper), _uses_masks(policy))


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


def _of_policy(policy: Any, model: Any, wrapper: Any) -> Source:
    shape, skills = policy.observation_space.shape, getattr(policy.action_space, "n", None)
    if shape != (FEATURE_COUNT,) or skills != SKILL_COUNT:
        raise InputError(
            f"network: this model has observations of shape {shape} and the actions {policy.action_space}. Only one "
            'that was trained in soccer with actions="skills" can be saved'
        )
    if wrapper is None:
        wrapper = _training_wrapper(model)

    def forward(inputs: Any) -> Any:
        return policy.q_net(inputs) if hasattr(policy, "q_net") else policy.get_distribution(inputs).distribution.logits

    return Source(policy, forward, _normalization(wrapper), _uses_masks(policy))


def _uses_masks(policy: Any) -> bool:
    return "action_masks" in inspect.signature(policy.predict).parameters


def _is_a(kind: type, name: str) -> bool:
    """Whether a class descends from this one of Stable-Baselines3, which need not be installed."""
    return any(base.__name__ == name and base.__module__.startswith("stable_baselines3.") for base in kind.__mro__)


def _owners_of(module: Any) -> tuple[Any, Any]:
    """The model and the policy of Stable-Baselines3 that share weights with this module. Either may be None.

    Only the model knows of its VecNormalize, and a layer has no link to its model. So all objects are searched.
    """
    objects, weights = gc.get_objects(), set(module.parameters())
    kinds = set(map(type, objects))

    def instances(name: str) -> list[Any]:
        wanted = {kind for kind in kinds if _is_a(kind, name)}
        return [each for each in objects if type(each) in wanted]

    policies = [policy for policy in instances("BasePolicy") if not weights.isdisjoint(policy.parameters())]
    for model in instances("BaseAlgorithm"):
        if getattr(model, "policy", None) in policies:
            return model, model.policy
    return None, module if module in policies else next(iter(policies), None)


def _training_wrapper(model: Any) -> Any:
    """The VecNormalize that scaled a model's observations, or None if they were raw. Refuses if it cannot tell.

    A model keeps its last observations of training, also when it is saved, until it is given another environment.
    """
    if model is None:
        raise InputError(
            "network: a policy without its model does not tell whether its observations were normalised. Give the "
            "model itself. Otherwise give its wrapper as `normalization`, or normalization=False if there was none"
        )
    wrapper, last = model.get_vec_normalize_env(), model._last_obs
    if wrapper is not None and wrapper.norm_obs:
        if _was_trained_under(model, wrapper):
            return wrapper
        raise InputError(
            "network: nothing shows that this model was trained under the VecNormalize that it holds, which was "
            f"fitted to {wrapper.obs_rms.count:,.0f} observations. {_REMEDY}"
        )
    if last is None and (model.num_timesteps or model.policy.optimizer.state):
        raise InputError(
            "network: this model was given its environment or its weights after training, so it does not tell whether "
            f"its observations were normalised. {_REMEDY}"
        )
    if last is not None and not _are_raw(last):
        raise InputError(
            "network: this model was trained on observations that a wrapper had changed, and does not hold that "
            "wrapper. Give its VecNormalize or NormalizeObservation as `normalization`"
        )
    return None


def _was_trained_under(model: Any, wrapper: Any) -> bool:
    """Whether it trained on raw observations under a VecNormalize, and this one can be that.

    That one has counted every observation of the training, or if it was frozen, it still gives the last of them.
    """
    last, unscaled = model._last_obs, model._last_original_obs
    if unscaled is None or not _are_raw(unscaled) or (last is not None and _are_raw(last)):
        return False
    if wrapper.obs_rms.count >= max(model.num_timesteps, 1):
        return True
    return hasattr(wrapper, "old_obs") and np.array_equal(last, wrapper.normalize_obs(wrapper.old_obs))


def _are_raw(observations: Any) -> bool:
    """Whether these can be an environment's own."""
    return bool(np.abs(observations).max() <= 1 and np.isin(observations[..., MASK:], (0, 1)).all())


def _normalization(wrapper: Any) -> Normalization | None:
    if wrapper is None or wrapper is False or not getattr(wrapper, "norm_obs", True):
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
