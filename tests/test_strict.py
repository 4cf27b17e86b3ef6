"""Strict scores and the scores of confidence, against values worked out by hand."""

from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.evaluation.strict import Verdict, confidence_scores, strict_scores


def verdict(kind, goals, end, claimed):
    return Verdict.of(Episode("", "", "Go.", 0.0, ("start",), goals, kind=kind), end, claimed)


def test_a_run_is_right_at_a_goal_that_it_claims_or_with_no_claim_where_there_is_none():
    verdicts = [verdict("room", ("a", "b"), end, claimed) for end in "bc" for claimed in (True, False)]
    verdicts += [verdict("absent", (), "a", claimed) for claimed in (True, False, False, False)]
    assert [each.right for each in verdicts] == [True, False, False, False, False, True, True, True]
    assert strict_scores(verdicts) == {"strict": 50, "false_arrivals": 25, "strict_room": 25, "strict_absent": 75}


@pytest.mark.parametrize(
    ("confidences", "at_goal", "auc", "error"),
    [
        ([1.0, 0.0], [True, False], 1, 0),
        ([1.0, 0.0], [False, True], 0, 1),
        ([0.75] * 4, [True, True, True, False], 0.5, 0),
        ([0.15, 0.45, 0.35, 0.85], [False, False, True, True], 0.75, (0.15 + 0.45 + 0.65 + 0.15) / 4),
    ],
)
def test_confidence_gets_known_scores(confidences, at_goal, auc, error):
    assert confidence_scores(confidences, at_goal) == pytest.approx({"confidence_auc": auc, "confidence_error": error})


@given(st.lists(st.tuples(st.sampled_from([0.0, 0.5, 1.0]) | st.floats(0, 1), st.booleans()), max_size=20))
def test_the_auc_is_the_share_of_pairs_in_the_right_order(stops):
    right, wrong = ([confidence for confidence, at_goal in stops if at_goal == side] for side in (True, False))
    wins = [(one > other) + (one == other) / 2 for one in right for other in wrong]
    scores = confidence_scores([stop[0] for stop in stops], [stop[1] for stop in stops])
    assert scores.get("confidence_auc") == (pytest.approx(fmean(wins)) if wins else None)
