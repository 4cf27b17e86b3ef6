"""Where in the panorama a step's landmarks were seen."""

from collections.abc import Mapping, Sequence

from evolvenav_world.env.geometry import wrap
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.views.captions import SLOT_COUNT, SLOT_STEP_RAD
from evolvenav_world.views.landmarks import landmarks_in

SEEN_LOGIT = -4.0  # a phrase that matches better than this counts as seen
SIDE_RAD = 1.2  # a move's landmarks lie no further than this from the way that it leaves


def logits_towards(move: Candidate, matches: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """Each phrase's logit in the better of the two views between which a move leaves."""
    slot = int(move.here.link(move.path[1]).heading_rad / SLOT_STEP_RAD)
    return {name: max(logits[(slot + n) % SLOT_COUNT] for n in (0, 1)) for name, logits in matches.items()}


def matched_towards(move: Candidate, matches: Mapping[str, Sequence[float]]) -> list[str]:
    """The phrases that are seen the way that a move leaves."""
    return [name for name, logit in logits_towards(move, matches).items() if logit > SEEN_LOGIT]


def landmark_heading(landmark: str, chosen: Candidate, matches: Mapping[str, Sequence[float]]) -> float | None:
    """The heading of the view that shows it best: near a move's way, or anywhere for a stop. None if no view does."""
    here = chosen.here
    way_rad = here.heading_rad if chosen.is_stop else here.link(chosen.path[1]).heading_rad
    turns_rad = {slot: abs(wrap(slot * SLOT_STEP_RAD - way_rad)) for slot in range(SLOT_COUNT)}
    slots = sorted(
        (slot for slot in turns_rad if chosen.is_stop or turns_rad[slot] < SIDE_RAD), key=turns_rad.__getitem__
    )
    if landmark in matches:
        return max(slots, key=matches[landmark].__getitem__) * SLOT_STEP_RAD
    mentions = {
        slot: sum(landmark in landmarks_in(text) for text in here.captions[slot]) for slot in slots if here.captions
    }
    return max(mentions, key=mentions.__getitem__) * SLOT_STEP_RAD if any(mentions.values()) else None
