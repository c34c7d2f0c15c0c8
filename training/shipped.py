"""Train the shipped soccer policy: python training/shipped.py FOLDER [WORKERS]

Each stage writes FOLDER/STAGE.json, and the last of them is the policy. A stopped call resumes. Both teams have the
server's senses throughout, and the opponents foul.
"""

import sys
from pathlib import Path

import nashwire
from nashwire.loading import load_game, load_policy
from nashwire_games.soccer.tactics import PARAMETERS
from nashwire_schemas.policies import PolicyFile

HERE = Path(__file__).parent
FIRST, PARTNER = str(HERE / "first-policy.json"), str(HERE / "three-forwards.toml")
KEYS = {"right.vision": "limited", "right.tuning.foul": 0.4}
# Where the search starts for the numbers that answer weaknesses seen in game logs. Each is added to the first policy's.
STARTS = {
    "tuning.keeper_rest": 1.0,
    "tuning.keeper_margin": 1.0,
    "tuning.mark_tighten": 0.3,
    "tuning.mark_nearness": 0.55,
    "tuning.spacing": 2.5,
    "tuning.kick_off_drop": 6.0,
    "tuning.restart_wait": 10.0,
    "tuning.tackle_margin": 0.1,
    "tuning.tackle_care": 2.0,
    "shifts.defence.near_goal.backs.with_ball": 4.0,
}


def with_starts(policy: str, out: Path) -> str:
    """Write the policy with `STARTS` added."""
    game = load_game("soccer")
    arrays = load_policy(Path(policy), game)
    arrays["left.adaptive.tactics"] += [STARTS.get(each.name, 0.0) / each.step for each in PARAMETERS]
    out.write_text(PolicyFile.of(game, arrays).model_dump_json())
    return str(out)


def main(folder: Path, workers: int | None) -> None:
    def stage(name: str, seed: int, start: str, matches: int, methods: str, opponents: list[str]) -> str:
        out = folder / f"{name}.json"
        if not out.exists():
            keys = KEYS | {"learner.methods": methods}
            options = {"opponents": opponents, "policy": start, "seed": seed, "batch": 32, "workers": workers}
            result = nashwire.train("soccer", matches, out, set=keys, rehearse=True, **options)
            print(result, flush=True)
            if result["errors"]:
                sys.exit(1)
        return str(out)

    values = stage("values", 1, FIRST, 960, "pitch_q", [FIRST, PARTNER, "press", f"{PARTNER}+{FIRST}"])
    mended, both = with_starts(values, folder / "mended.json"), "adaptive,pitch_q"
    pool = [mended, f"{PARTNER}+{mended}", FIRST, f"direct+{mended}", f"{PARTNER}+{values}", f"block+{mended}"]
    second = stage("second", 2, mended, 1600, both, [*pool, f"wings+{mended}", PARTNER])
    pool = [second, f"{PARTNER}+{second}", values, f"press+{second}", f"{PARTNER}+{mended}", f"block+{second}"]
    stage("shipped-policy", 3, second, 1920, both, [*pool, f"wings+{second}", mended])


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else None)
