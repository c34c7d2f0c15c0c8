"""The learner of action values, fed made-up reports from worlds with known answers."""

import numpy as np
import pytest

from nashwire.loading import load_game
from nashwire_games.learner import Experience
from nashwire_games.soccer.orders import DRIBBLE, REPORT, REPORT_SIZE, SHOOT
from nashwire_games.soccer.records import fill
from nashwire_games.soccer.values import BALL_SIZE, MARK_FEATURES, MARK_SIZE, MARKING, WITH_BALL, Sample
from nashwire_platform.learners.soccer import marking
from nashwire_platform.learners.soccer.coach import OPPONENT, Coach
from nashwire_platform.learners.soccer.fitted_q import q_values
from nashwire_platform.learners.soccer.pitch_q import GAMMA, LAMBDA
from nashwire_schemas.errors import InputError
from support.learning import lesson_of
from support.soccer import game_of

TEAM, ONE_HOT = np.ones(22, bool), np.eye(BALL_SIZE)
WHOLE = np.dtype([("report", REPORT), ("sample", Sample.dtype)])


def teach(coach, reports):
    """Give a lesson of (tick, report, sample), all told by left-1."""
    rows = np.zeros(len(reports), WHOLE)
    for row, (_, report, sample) in zip(rows, reports, strict=True):
        fill(row, {"report": report, "sample": sample})
    ticks, sensed = np.array([tick for tick, _, _ in reports]), np.frombuffer(rows.tobytes()).reshape(len(rows), -1)
    return coach.update(lesson_of(ticks[-1] + 1, TEAM, Experience(0 * ticks, ticks, sensed, np.zeros((len(rows), 6)))))


def chose(tick, option, value, lead):
    return tick, {"chose": 1, "lead": lead}, {"kind": WITH_BALL, "value": value, "features": ONE_HOT[option]}


def coach_of(training):
    coach = Coach(game_of(learner={"methods": "pitch_q"}), {OPPONENT: np.array(0)} if training else None)
    return coach, coach.methods["left.pitch_q."]


def test_a_return_holds_the_goals_and_the_next_choices_value_wherever_the_lessons_end():
    reports = [chose(0, DRIBBLE, 0.1, 0), chose(10, SHOOT, 0.6, 0), (15, {"sighted": 1, "lead": 1}, {})]
    reports += [(200, {"sighted": 1, "lead": 0}, {}), chose(260, DRIBBLE, 0.2, 0)]
    shot = GAMMA**4 - GAMMA**189 + GAMMA**250 * 0.2
    for cut, ahead in (1, (1 - LAMBDA) * 0.6 + LAMBDA * shot), (3, 0.6), (4, 0.6):
        coach, method = coach_of(training=True)
        teach(coach, reports[:cut]), teach(coach, reports[cut:])
        assert method.learned["samples"][:, 0] == pytest.approx([GAMMA**10 * ahead, shot])


@pytest.mark.slow
def test_the_values_of_a_cycle_of_dribble_and_goal_are_found():
    """A dribble of 50 cycles, and a shot that scores at once and is followed by 350 without the ball."""
    coach, method = coach_of(training=False)
    for lesson in range(250):
        dribble, shot = q_values(method.network(), ONE_HOT[[DRIBBLE, SHOOT]])[:, 0]
        reports = []
        for lead in range(32 * lesson, 32 * lesson + 32):
            start = 400 * lead
            reports += [chose(start, DRIBBLE, dribble, lead), chose(start + 50, SHOOT, shot, lead)]
            reports.append((start + 51, {"sighted": 1, "lead": lead + 1}, {}))
        update = teach(coach, reports)
    exact = 1 / (1 - GAMMA**400)
    assert [dribble, shot] == pytest.approx([GAMMA**50 * exact, exact], abs=0.01)
    assert update.metrics["action_values"]["values"][3][SHOOT] == pytest.approx(exact, abs=0.01)
    assert update.metrics["action_values"]["values"][0][SHOOT] is None


def test_a_markers_advantage_is_found_although_tight_marking_goes_with_danger():
    rng, count, cover = np.random.default_rng(0), 400_000, MARK_FEATURES.index("cover")
    features, ball = np.zeros((count, MARK_SIZE + 5)), rng.uniform(-1, 0, count)
    features[:, MARK_SIZE], features[:, MARK_SIZE + 3] = 1, ball
    features[:, cover] = rng.choice([-1, 1], count) * (1 - ball)  # it varies more near the goal
    rewards = 0.3 * ball + 0.01 * features[:, cover] + rng.normal(0, 0.1, count)
    found = marking.advantages(marking.moments_of(features, rewards, np.zeros(count), np.zeros((count, 2))))
    assert found[0, cover] == pytest.approx(0.01, abs=5e-4)
    assert np.abs(np.delete(found, cover)).max() < 1e-9


def test_a_markers_step_ends_at_a_later_sighting_or_when_the_team_has_the_ball():
    def marked(tick):
        return tick, {}, {"kind": MARKING, "features": [1.0, *[0.0] * (MARK_SIZE - 1), 1.0]}

    def seen(tick):
        return tick, {"sighted": 1, "in_play": 1}, {}

    coach, method = coach_of(training=True)
    teach(coach, [marked(5), seen(10), seen(35), marked(40), seen(45), chose(50, DRIBBLE, 0.3, 0)])
    constant = method.learned["marking"][marking.ADVANTAGES]
    assert constant[marking.ADVANTAGES] == pytest.approx(2 - GAMMA**30)
    assert constant[-1] == pytest.approx(GAMMA**10 * 0.3)


def test_it_is_refused_in_a_task_and_only_then_are_reports_longer():
    with pytest.raises(InputError, match="not in a task"):
        Coach(load_game("hfo", {"learner.methods": "pitch_q"}), None)
    assert game_of(learner={"start": "shipped"}).sensed_size == REPORT_SIZE == 50
    assert game_of(learner={"methods": "pitch_q"}).sensed_size == WHOLE.itemsize // 8
