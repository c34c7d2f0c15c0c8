"""`nashwire.train`: rounds of episodes, each played by the platform's own learner from the round's policy."""

import fcntl
import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from nashwire.blas import one_thread
from nashwire.experiments import episodes
from nashwire.experiments.design import MAX_EPISODES, checked_count, design_of
from nashwire.experiments.divergence import estimate_of
from nashwire.experiments.episodes import Results, Setup
from nashwire.loading import Source, load_policy
from nashwire.plugins.learner import Hosted
from nashwire.registry import build_learner, kit
from nashwire.reports.output import check_free, write_all
from nashwire.runtime.local import Episode
from nashwire_games.interface import Arrays, Game
from nashwire_games.learner import as_update
from nashwire_schemas.errors import InputError, NashwireError
from nashwire_schemas.files import parse_json, read_text
from nashwire_schemas.policies import MAX_POLICY_BYTES, PolicyFile
from nashwire_schemas.rng import MAX_SEED
from nashwire_schemas.scenario import BUILT_IN, Table
from nashwire_schemas.validation import validated

FIRST_SEED = 2**48  # far from the seeds that runs and evaluations use
ROUND, MAX_ROUND = 16, 1024  # episodes
CHECKPOINT_SECONDS = 2.0
RECENT = 200  # episodes


class Checkpoint(Table):
    """Training so far. One of format 2 has no checksum, and is from a release whose training cannot be resumed."""

    format: Literal[2, 3]
    training: str  # a hash of all that decides the result
    scores: list[int | float | None]
    outcomes: list[str] = Field(default_factory=list)  # of the same episodes
    policy: PolicyFile
    checksum: str | None = None

    @classmethod
    def of(cls, training: str, scores: list[Any], outcomes: list[str], policy: PolicyFile) -> "Checkpoint":
        checkpoint = cls(format=3, training=training, scores=scores, outcomes=outcomes, policy=policy)
        return checkpoint.model_copy(update={"checksum": checkpoint.right_checksum()})

    def right_checksum(self) -> str:
        scores = [None if score is None else score + 0.0 for score in self.scores]
        content = [self.training, scores, self.outcomes, self.policy.checksum]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _lesson_of(score: Callable[[Episode], float | None], episode: Episode) -> Results:
    learner, policy = episode.coordinator.decisions.learner, episode.policy
    learned = learner.with_state(policy) if isinstance(learner, Hosted) else policy
    return {"score": score(episode), "outcome": episode.coordinator.outcome, "policy": learned}


def _play(setups: list[Setup], score: Callable[[Episode], float | None], first_seed: int, number: int) -> Results:
    return episodes.play(setups[number % len(setups)], (first_seed + number) % MAX_SEED, partial(_lesson_of, score))


def _merged(game: Game, start: Arrays | None, ends: list[Arrays]) -> Arrays:
    """The policy after a round whose episodes began with `start`, and ended with `ends`."""
    learner = build_learner(game, start)
    if not (learner.can_merge or isinstance(learner, Hosted)):
        return ends[-1]
    return as_update(learner.merge([build_learner(game, end) for end in ends])).policy or ends[-1]


def _round_size(batch: int | None, *, can_merge: bool) -> int:
    if batch is not None and not 1 <= batch <= MAX_ROUND:
        raise InputError(f"--batch is {batch}, but should be from 1 to {MAX_ROUND:,}")
    if batch not in (None, 1) and not can_merge:
        raise InputError("--batch: this learner has no merge method, so it plays one episode at a time. Leave it out")
    return batch or (ROUND if can_merge else 1)


@contextmanager
def _reserved(target: Path) -> Iterator[None]:
    """Refuse a second training to the same file while the block runs."""
    path = target.parent / f".{target.stem}.lock"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("a")
    except OSError as error:
        raise InputError(f"--out {target}: cannot be written: {error.strerror}. Choose another") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.stat()  # a training that has only just ended took its file away
        except OSError:
            raise InputError(f"--out {target}: another training is writing it. Wait, or choose another") from None
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


def _resume(path: Path, fingerprint: str) -> Checkpoint | None:
    if not os.path.lexists(path):
        return None
    text, remedy = read_text(path, MAX_POLICY_BYTES), "Remove it to begin again, or choose another --out"
    try:
        found = validated(Checkpoint, parse_json(text, str(path)), str(path))
    except InputError:
        raise InputError(f"{path} is damaged, or is no checkpoint. {remedy}") from None
    if (found.format, found.checksum) == (2, None):
        raise InputError(f"{path} is from an earlier release, and only that can resume it. {remedy}")
    if (found.format, found.checksum) != (3, found.right_checksum()):
        raise InputError(f"{path} is damaged: it does not match its checksum. {remedy}")
    if found.training != fingerprint:
        raise InputError(f"{path} is from training with other settings. Use those, remove it, or choose another --out")
    return found


def _save(path: Path, content: Table) -> None:
    text = content.model_dump_json() + "\n"
    if len(text) > MAX_POLICY_BYTES:
        raise InputError(f"{path} would pass the limit of {MAX_POLICY_BYTES >> 20} MiB. Have the learner save less")
    write_all(path.parent, {path.name: lambda aside: aside.write_text(text)}, force=True)


@one_thread()
def train(
    scenario: Source,
    matches: int | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    opponents: Sequence[str] = (),
    policy: str | os.PathLike[str] | None = None,
    seed: int | None = None,
    set: Mapping[str, Any] | None = None,
    rehearse: bool = False,
    batch: int | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    time_limit: float | None = None,
    force: bool = False,
    progress: Callable[[list[Any]], object] = lambda scores: None,
) -> dict[str, Any]:
    """Learn from `matches` episodes, write the policy to `out` and a curve beside it, and give what `--json` prints.

    The result depends neither on the workers nor on interruptions, and the same call resumes. Training stops at a
    round in which something fails: the result has the `errors`, and the files hold what was learned before.

    Args:
        matches: How many episodes. By default a number that suits the game and the method.
        opponents: Soccer's right teams, which are met in turn.
        batch: How many episodes are played side by side from one policy.
        force: Replace files that exist.
        progress: Is given each episode's main result so far.
        scenario, policy, seed, set, rehearse, workers, cluster, time_limit: As in `evaluate`.
    """
    from nashwire.experiments.curve import curve_writers

    if out is None:
        raise InputError("--out is missing. Name the file to write the policy to")
    design = design_of(scenario, set or {}, seed, opponents, rehearse=rehearse, training=True)
    game, keys = design.games[0], design.games[0].scenario
    if not (methods := design.methods() + [keys.learner.use] * (keys.learner.use.lower() != BUILT_IN)):
        raise InputError("learner: nothing in this scenario learns. Name a method that does, or a class in learner.use")
    headline = kit(keys.game).headline_of(game)
    count = checked_count(design.training_episodes if matches is None else matches)
    learned = design.start(load_policy(Path(policy), game) if policy else None)
    setups = [Setup.of(each, design.facing(learned, index)) for index, each in enumerate(design.games)]
    kit(keys.game).refuse_unused_keys(game, setups[0].policy)
    size = _round_size(batch, can_merge=build_learner(game, learned).can_merge)
    target, fingerprint = Path(out), episodes.fingerprint([count, size], setups)
    curve, aside = (target.parent / f"{target.stem}{end}" for end in ("-curve", "-checkpoint.json"))
    first_seed, began, saved = FIRST_SEED + keys.seed * MAX_EPISODES, time.monotonic(), -CHECKPOINT_SECONDS
    scores: list[Any] = []
    outcomes: list[str] = []
    errors: list[str] = []

    with _reserved(target), episodes.workers_for(setups[0], workers, cluster, time_limit) as pool:
        check_free(target, Path(f"{curve}.png"), Path(f"{curve}.csv"), force=force)
        if earlier := _resume(aside, fingerprint):
            scores, outcomes, learned = list(earlier.scores), list(earlier.outcomes), earlier.policy.arrays_for(game)
        resumed = len(scores)
        while len(scores) < count:
            if scores and learned and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                file, saved = PolicyFile.of(game, learned), time.monotonic()
                _save(aside, Checkpoint.of(fingerprint, scores, outcomes, file))
            setups = [replace(each, policy=design.facing(learned, index)) for index, each in enumerate(setups)]
            numbers = range(len(scores), min(count, len(scores) + size))
            results = pool.map(partial(_play, setups, design.score, first_seed), numbers, episodes.failed)
            errors = episodes.errors_of({(first_seed + n) % MAX_SEED: r for n, r in zip(numbers, results, strict=True)})
            try:
                learned = learned if errors else _merged(game, learned, [result["policy"] for result in results])
            except NashwireError as error:
                errors = [str(error)]
            if errors:
                break
            scores = scores + [result["score"] for result in results]
            outcomes += [result["outcome"] for result in results]
            progress(scores)
        rows = [{headline: score, "outcome": outcome} for score, outcome in zip(scores, outcomes, strict=True)]
        if scores:
            write_all(target.parent, curve_writers(curve.name, headline, rows, design.opponents), force=force)
            _save(target, PolicyFile.of(game, learned or {}))
            aside.unlink(missing_ok=True)
    recent = estimate_of(rows[-RECENT:], headline)
    return {
        "policy": str(target) if scores else None,
        "curve": f"{curve}.png" if scores else None,
        "errors": errors,
        "methods": methods,
        "matches": len(scores),
        "outcomes": dict(Counter(outcomes)),
        "resumed": resumed,
        "seconds": time.monotonic() - began,
        f"recent_{headline}": recent["mean"],
        "ci95": recent["ci95"],
    }
