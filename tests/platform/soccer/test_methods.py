"""Each method, fed made-up reports from a world with a known best answer."""

import numpy as np
import pytest

from nashwire_games.learner import Experience
from nashwire_games.soccer import orders
from nashwire_games.soccer.orders import DRIBBLE, PASS, REPORT, REPORT_SIZE, SHOOT
from nashwire_games.soccer.records import fill
from nashwire_games.soccer.styles import STYLES
from nashwire_games.soccer.tactics import PARAMETERS
from nashwire_games.soccer.values import SAMPLE_SIZE
from nashwire_platform.learners.soccer import adaptive, attack, planners, recognition
from nashwire_platform.learners.soccer.coach import METHODS, OPPONENT, Coach
from nashwire_platform.learners.soccer.reports import ReportReader, threat
from nashwire_schemas import format1
from nashwire_schemas.errors import InputError
from support.learning import lesson_of
from support.soccer import game_of

MATCH_METHODS = [name for name in METHODS if name != "q"]
TEAM = np.ones(22, dtype=bool)


def told(*reports):
    """Experience from (tick, fields) pairs, all told by left-1."""
    rows = np.zeros(len(reports), REPORT)
    rows["situation"] = -1
    for row, (_, fields) in zip(rows, reports, strict=True):
        fill(row, fields)
    ticks, sensed = np.array([tick for tick, _ in reports], int), np.frombuffer(rows.tobytes())
    return Experience(0 * ticks, ticks, sensed.reshape(-1, REPORT_SIZE), np.zeros((len(ticks), 6)))


def choice(state, option, lead):
    return {"chose": 1, "attack_state": state, "choice": {"option": option}, "lead": lead}


def coach_of(methods, policy=None, opponent=None, **keys):
    met = {} if opponent is None else {OPPONENT: np.array(opponent)}
    coach = Coach(game_of(learner={"methods": methods, **keys}), (policy or {}) | met)
    return coach, coach.first().policy


def test_attack_q_finds_the_values_of_a_chain():
    """Dribble, pass, shoot scores each time; shooting at once is saved."""
    coach, _ = coach_of("attack_q", exploration=0)
    for lead in range(40):
        steps = [choice(1, SHOOT, lead), choice(-1, PASS, lead), choice(1, DRIBBLE, lead), choice(3, PASS, lead)]
        steps += [choice(8, SHOOT, lead), {"sighted": 1, "lead": lead + 1}]
        update = coach.update(lesson_of(10 * lead + 10, TEAM, told(*enumerate(steps, 10 * lead))))
        if lead == 0:
            assert update.policy["left.attack_q.q"][0, 8, SHOOT] == 0.5
    q = update.policy["left.attack_q.q"][0]
    assert [q[8, SHOOT], q[3, PASS], q[1, DRIBBLE], q[1, SHOOT]] == pytest.approx([1, 0.8, 0.64, 0], abs=1e-6)
    assert np.argwhere(update.policy["attack"]).tolist() == [[0, 1, DRIBBLE], [0, 3, PASS], [0, 8, SHOOT]]
    assert update.metrics["q_matrices"]["penalty_area"]["values"][1][SHOOT] == 1


def test_the_library_turns_to_its_next_trained_set_after_3000_cycles_without_a_goal():
    policy = None
    for style in "press", "direct":
        coach, _ = coach_of("library", policy, list(STYLES).index(style))
        policy = coach.update(lesson_of(9, TEAM, told((1, choice(8, SHOOT, 0)), (2, {"sighted": 1, "lead": 1})))).policy
    coach, _ = coach_of([], policy)
    lessons = [(300, told((200, {"sighted": 1, "lead": 1}))), *((tick, told()) for tick in (3100, 3200, 6100, 6200))]
    sets = [coach.update(lesson_of(tick, TEAM, reports)).metrics["library_set"] for tick, reports in lessons]
    assert sets == ["press", "press", "direct", "direct", "press"]
    assert (attack.ALPHA, attack.GAMMA, attack.PATIENCE) == (0.5, 0.8, 3000)


def plans_played(method, lessons, cycles):
    """One situation, in which the plan `overload` always scores and no other does."""
    game, situation, lead = game_of(), 14, 0
    best, (coach, policy) = game.pool.names.index("overload"), coach_of(method)
    for lesson in range(lessons):
        reports = []
        for draw, pick in enumerate(policy["picks"][0, :, situation]):
            assert game.pool.active[situation, pick - 1]
            tick = (10 * lesson + draw) * cycles
            reports.append((tick, {"sighted": 1, "plan": pick, "situation": situation, "lead": lead}))
            lead += int(pick - 1 == best)
            reports.append((tick + 1, {"sighted": 1, "plan": pick, "lead": lead}))
        update = coach.update(lesson_of(10 * (lesson + 1) * cycles, TEAM, told(*reports)))
        policy = update.policy
    return update, situation, best


def test_plan_q_reaches_goals_per_cycle_over_one_less_gamma():
    update, situation, best = plans_played("plan_q", 250, 500)
    q = update.policy["left.plan_q.q"][situation]
    assert (q.argmax(), q[best]) == (best, pytest.approx(0.002 / (1 - planners.GAMMA), rel=0.01))


def test_policy_search_comes_to_pick_the_plan_that_scores():
    update, _, _ = plans_played("psp", 60, 500)
    assert update.metrics["plan_probabilities"]["overload"] > 0.9
    assert sum(update.metrics["plan_probabilities"].values()) == pytest.approx(1, abs=0.01)


def test_random_choice_is_even_over_the_active_plans():
    coach, _ = coach_of("random_plans")
    picks = np.concatenate(
        [coach.update(lesson_of(tick, TEAM, told())).policy["picks"][0, :, 14] for tick in range(200)]
    )
    active = game_of().pool.active[14]
    assert np.bincount(picks - 1, minlength=len(active)) / 2000 == pytest.approx(active / active.sum(), abs=0.025)


def test_the_coach_recovers_the_chances_of_the_safe_pass_paper():
    counts = {orders.IDLE: [200, 300, 700, 600, 200], orders.RUN_AWAY: [150, 400, 450]}
    reports = [{"watched": 1}] * 7000
    for lapse, by_duration in counts.items():
        for cycles, count in enumerate(by_duration, 1):
            reports += [{"watched": 1, "lapse": lapse, "lapse_cycles": cycles}] * count
    lapses = coach_of("safe_pass")[0].update(lesson_of(10**4, TEAM, told(*enumerate(reports)))).policy["lapses"][0]
    assert lapses.sum(axis=1) == pytest.approx([0.2, 0, 0.1], abs=1e-3)
    assert lapses[orders.IDLE] / 0.2 == pytest.approx([0.1, 0.15, 0.35, 0.3, 0.1], abs=2e-3)


def test_the_adaptive_learner_finds_the_best_setting_of_a_parameter():
    """A rollout's goal difference falls off on both sides of one step up."""
    (coach, policy), lead, parameter = coach_of("adaptive"), 0, PARAMETERS[0]
    for tick in range(0, 500 * adaptive.ROLLOUT, adaptive.ROLLOUT):
        goals = 2 - min(4, round(3 * abs(policy[parameter.field][0, parameter.place] / parameter.step - 1.0)))
        leads = lead + np.sign(goals) * np.arange(1, abs(goals) + 1)
        reports, lead = told(*((tick, {"sighted": 1, "lead": each}) for each in leads)), lead + goals
        policy = coach.update(lesson_of(tick + adaptive.ROLLOUT, TEAM, reports)).policy
    assert policy["left.adaptive.tactics"][0] == pytest.approx(1.0, abs=0.25)


def test_danger_pays_once_for_each_rise_of_an_attack():
    def seen(x, ours=1):
        return {"sighted": 1, "in_play": 1, "attacking": ours, "focus_x": x}

    reports = told(*enumerate([seen(0), seen(30), seen(40), seen(35), seen(40), seen(0), seen(30), seen(-40, 0)]))
    near, far = threat(np.array([40.0, 30.0]), np.zeros(2))
    danger = ReportReader(0, 11).read(lesson_of(9, TEAM, reports)).danger
    assert danger == pytest.approx([0, far, near - far, 0, 0, 0, far, -near])


@pytest.mark.parametrize("seed", range(5))
def test_no_report_can_break_a_lesson(seed):
    rng, (coach, _) = np.random.default_rng(seed), coach_of(MATCH_METHODS)
    for tick in range(300, 1500, 300):
        sensed = rng.choice([0, 1, 1, 1, -1, 2.5, 7, 60, -999, 999, 9e4], (300, REPORT_SIZE + SAMPLE_SIZE))
        sensed[::2, REPORT_SIZE:] = rng.choice([0, 1, 2, -9, 9], (150, SAMPLE_SIZE))
        sensed[::50, rng.integers(REPORT_SIZE + SAMPLE_SIZE)] = 1e300
        junk = Experience(rng.integers(0, 22, 300), rng.integers(0, tick, 300), sensed, np.zeros((300, 6)))
        policy = coach.update(lesson_of(tick, TEAM, junk)).policy
    assert all(np.isfinite(array).all() for array in policy.values())
    assert Coach(game_of(), policy).first().policy["picks"].max() <= len(game_of().pool.names)


def test_matches_side_by_side_add_their_counts_and_average_their_values():
    def coach(q, tries):
        made, _ = coach_of("attack_q")
        learned = made.methods["left.attack_q."].learned
        learned["q"][0, 0, :2], learned["tries"][0, 0, :2] = q, tries
        return made

    found = coach([1, 1], [5, 5]).merge([coach([3, 1], [6, 5]), coach([2, 7], [8, 6])]).policy
    assert [found[f"left.attack_q.{name}"][0, 0, :2].tolist() for name in ("q", "tries")] == [[2.5, 7], [9, 6]]


def test_an_opponent_is_recognised_by_where_it_stands_and_a_stranger_is_not():
    rng = np.random.default_rng(0)

    def standing(line):
        sightings = np.zeros(200, REPORT)
        sightings["trail"] = rng.uniform(-30, 30, sightings["trail"].shape)
        sightings["opponents"] = 0.5 * sightings["trail"][:, None, 2:4] + rng.normal((line, 0), 3, (200, 11, 2))
        return recognition.signature(sightings)

    known = np.array([standing(10), 0 * standing(0), standing(13)])
    assert [recognition.recognise(known, standing(line)) for line in (10, 13, 0)] == [0, 2, None]


def test_a_lesson_that_has_no_fit_is_rejected_and_undone():
    _, policy = coach_of("adaptive,safe_pass")
    policy["left.adaptive.styles"] += 1e25  # its ridge regression is singular
    coach, _ = coach_of("adaptive,safe_pass", policy)
    reports = [{"sighted": 1, "in_play": 1, "watched": 1}] * 20
    update = coach.update(lesson_of(600, TEAM, told(*enumerate(reports))))
    assert (update.rejected, update.metrics["passes_watched"]) == (True, 20)
    assert update.note.startswith("rejected: the reports gave left.adaptive no")
    assert not coach.save()["working.left.adaptive.seen"].any()


def test_plans_are_refused_an_interval_longer_than_their_draws():
    coach_of("adaptive", interval=45)
    for methods, policy in ("psp", None), ([], coach_of("random_plans", interval=30)[1]):
        with pytest.raises(InputError, match=r"learner\.interval"):
            coach_of(methods, policy, interval=30.1)


def test_what_is_learned_has_the_labels_that_released_policies_imply():
    labels, (_, policy) = game_of().policies.labels(), coach_of(MATCH_METHODS)
    for name, axes in format1.policy_labels("soccer").items():
        assert all(set(old or ()) <= set(new or ()) for old, new in zip(axes, labels[name], strict=True))
    for name in labels.keys() & policy.keys():
        assert all(len(axis) == size for axis, size in zip(labels[name], policy[name].shape, strict=True) if axis)
