"""From pixels to words: each view's embedding is scored against the list of landmarks."""

import numpy as np

from evolvenav_model.perception.siglip import embed_word_list, logits, of_things
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.embeddings import unit_vectors
from evolvenav_world.views.landmarks import ROOMS, THINGS

BLANKS = ("blank wall", "plain ceiling", "bare floor")  # a landmark has to come near these
TAGS = ROOMS + THINGS + BLANKS
LEAST_ROOM_LOGIT, LEAST_THING_LOGIT = -5.0, -6.0  # chosen on rendered training houses, as are the margins
LEAST_ROOM_LEAD = 1.0  # over the next likeliest. It was chosen on the demo's houses


def tag(embeddings: np.ndarray) -> tuple[Slot, ...]:
    """A panorama's captions, from its stored embeddings. No view looks up, so `top` is empty."""
    scores = logits(unit_vectors(embeddings), embed_word_list(TAGS))
    rooms, blanks = scores[:, :, 0, : len(ROOMS)], scores[:, :, 0, -len(BLANKS) :].max(-1)
    things = of_things(scores)[..., len(ROOMS) : -len(BLANKS)]
    votes = rooms + rooms.mean((0, 1))  # the other views have a say
    likeliest_rooms, leads = votes.argmax(-1), np.diff(np.sort(votes))[..., -1]

    def caption(*view: int) -> str:
        room = likeliest_rooms[view]
        clear = leads[view] >= LEAST_ROOM_LEAD and rooms[view][room] > max(LEAST_ROOM_LOGIT, blanks[view] - 1)
        names = [ROOMS[room]] if clear else []
        floor = max(LEAST_THING_LOGIT, blanks[view] - 2, things[view].max() - 2)
        return ", ".join(names + [THINGS[n] for n in np.argsort(-things[view])[:3] if things[view][n] > floor])

    return tuple(Slot(caption(slot, 0), caption(slot, 1), "") for slot in range(len(rooms)))
