"""What a run's phrase matches say about each candidate, as numbers for the model. Nothing here picks a move."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from evolvenav_model.modeling.geometry_features import geometry_features
from evolvenav_model.perception.matches import has_pixels, match
from evolvenav_model.prompting.phrases import MAX_PHRASES, find_phrases
from evolvenav_model.prompting.sightings import SEEN_LOGIT
from evolvenav_model.reading.restating import restated
from evolvenav_world.env.panorama import Panorama
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.instructions.gist import is_plain
from evolvenav_world.views.captions import SLOT_COUNT, SLOT_STEP_RAD

ROWS = 1 + MAX_PHRASES  # the first row is all the phrases together
MATCH_WIDTH, STATE_WIDTH = 27, 16
DOUBTFUL_LOGIT, LOGIT_UNIT = -4.0, 3.0  # matches reach the model relative to the first, in units of the second
CONTEXT_WORDS = 4
ELSEWHERE_M = 3.5  # a place this far away is probably in another room
STOREYS_APART = np.array([1, 1, 3])  # what a metre along each axis counts for


class Evidence(NamedTuple):
    search: "Search"
    matches: np.ndarray  # [rows, match width]
    state: np.ndarray  # [state width + geometry width]


@dataclass
class Look:
    """One panorama's matches, with a row for each phrase."""

    panorama: Panorama
    logits: np.ndarray  # [phrases, 8 headings, 2 elevations]
    views: np.ndarray  # [rows, 8 headings, 2 elevations]
    summary: np.ndarray  # [rows, 5]: the place's score, best view, best four, mean, and best down less best level

    @classmethod
    def of(cls, panorama: Panorama, logits: np.ndarray) -> "Look":
        views = np.zeros((ROWS, SLOT_COUNT, 2), np.float32)
        if len(logits):
            own = 2.5 * np.tanh((logits - DOUBTFUL_LOGIT) / LOGIT_UNIT / 2.5)
            views[0], views[1 : 1 + len(own)] = own.mean(0), own
        ranked = np.sort(views.reshape(ROWS, -1))
        best, best_four = ranked[:, -1], ranked[:, -4:].mean(1)
        down, level = views.max(1).T
        summary = np.stack([(best + best_four) / 2, best, best_four, ranked.mean(1), down - level], 1)
        return cls(panorama, logits, views, summary)

    def towards(self, heading_rad: float) -> np.ndarray:
        """[rows, 2 elevations], between the two nearest views."""
        slot, past = divmod(heading_rad / SLOT_STEP_RAD, 1)
        first, second = int(slot) % SLOT_COUNT, int(slot + 1) % SLOT_COUNT
        return (1 - past) * self.views[:, first] + past * self.views[:, second]


@dataclass
class Progress:
    """The search as it stood at one step."""

    looks: dict[str, Look]
    glimpses: dict[str, np.ndarray]  # for each seen viewpoint, [rows, 3]: the latest match towards it, and the best
    visits: Counter[str]  # under this instruction
    previous: str
    best: list[str]  # for each row, the visited viewpoint that matches best
    shared: np.ndarray  # [rows, 7]: what is the same for all candidates
    frontier: int
    summaries: np.ndarray  # [looks, rows, 5]
    positions: np.ndarray  # [looks, 3], with the storeys set apart


class Search:
    """Follows one run. Each step's numbers depend only on the panoramas up to that step."""

    def __init__(self, run_map: RunMap, rarities: Mapping[str, float]):
        self._map, self._rarities = run_map, rarities
        self.text = restated(run_map)
        self.phrases = find_phrases(self.text)
        asked_before = {phrase.text for phrase in find_phrases(restated(run_map.earlier))} if run_map.earlier else set()
        self.repeats = bool(self.phrases) and set(self.names) <= asked_before
        self.from_pixels = has_pixels(run_map.start)
        self.plain = self.from_pixels and is_plain(self.text)
        self._steps: list[Progress] = []
        self._evidence: dict[Candidate, Evidence] = {}
        self._looks: dict[str, Look] = {}
        self._glimpses: dict[str, np.ndarray] = {}
        for panorama in run_map.seen_earlier.values():
            self._look(panorama)

    @property
    def names(self) -> list[str]:
        return [phrase.text for phrase in self.phrases]

    def contexts(self) -> list[tuple[str, str, str, str]]:
        """For each row: its own words, those before it, the very last of those, and those after it.

        The first row has the whole text, and the words that lie in no phrase.
        """
        edges = [0, *(edge for phrase in self.phrases for edge in phrase[1:]), len(self.text)]
        between = "".join(self.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        rows = [(self.text[:200], " ".join(between[:200].split()), "", "")]
        for phrase in self.phrases:
            before, after = self.text[: phrase.start].split(), self.text[phrase.end :].split()
            rows.append((phrase.text, " ".join(before[-CONTEXT_WORDS:]), " ".join(before[-2:]), " ".join(after[:2])))
        return rows

    def returns(self) -> list[str]:
        """The visited viewpoints to offer now: the last one, the best matches, and where a follow-up may lead back."""
        progress, earlier = self._progress(self._map.step), self._map.earlier
        viewpoints = [progress.previous, *([earlier.start.viewpoint] if earlier else [])]
        if self.phrases:
            scores = {viewpoint: look.summary[0, 0] for viewpoint, look in progress.looks.items()}
            viewpoints += sorted(scores, key=scores.__getitem__)[-2:]
            viewpoints += [progress.best[1], progress.best[len(self.phrases)]]
        if self.phrases and self.plain:
            names, fullest = list(progress.looks), int(progress.summaries[:, 1, 3].argmax())
            elsewhere = np.linalg.norm(progress.positions - progress.positions[fullest], axis=1) > ELSEWHERE_M
            viewpoints += [names[fullest], names[np.where(elsewhere, progress.summaries[:, 1, 0], -np.inf).argmax()]]
        return viewpoints

    def seen_towards(self, candidate: Candidate) -> np.ndarray:
        """[rows]: the match in the direction that a move leaves by or, for a stop, the best one all round."""
        look = self._progress(candidate.step).looks[candidate.here.viewpoint]
        if candidate.is_stop:
            return look.summary[:, 1]
        return look.towards(candidate.here.link(candidate.path[1]).heading_rad).max(1)

    def phrases_seen(self, candidate: Candidate) -> list[int]:
        """The numbers of the phrases that match that way, the best first."""
        seen = self.seen_towards(candidate)[1 : 1 + len(self.phrases)]
        return [
            int(n) for n in np.argsort(-seen, kind="stable") if seen[n] > (SEEN_LOGIT - DOUBTFUL_LOGIT) / LOGIT_UNIT
        ]

    def matches_at(self, candidate: Candidate) -> dict[str, list[float]]:
        """Each phrase's logit at the 8 headings, where a candidate was offered."""
        look = self._progress(candidate.step).looks[candidate.here.viewpoint]
        return dict(zip(self.names, look.logits.max(2).tolist(), strict=True))

    def evidence(self, candidates: Sequence[Candidate]) -> list[Evidence]:
        """Of candidates of one step."""
        if new := [candidate for candidate in candidates if candidate not in self._evidence]:
            progress = self._progress(new[0].step)
            rows = zip(new, self._matches(new, progress), _to_nearest_other_m(new, progress), strict=True)
            for candidate, matches, nearest_m in rows:
                self._evidence[candidate] = Evidence(self, matches, self._state(candidate, progress, nearest_m))
        return [self._evidence[candidate] for candidate in candidates]

    def _look(self, panorama: Panorama) -> None:
        known = self._looks.get(panorama.viewpoint)
        embeddings = np.asarray(panorama.embeddings)  # a robot brings a new picture
        if known and np.array_equal(np.asarray(known.panorama.embeddings), embeddings):
            look = replace(known, panorama=panorama)
        else:
            look = Look.of(panorama, match(panorama, self.names, self._rarities))
        self._looks[panorama.viewpoint] = look
        for link in panorama.links:
            latest, before = look.towards(link.heading_rad), self._glimpses.get(link.viewpoint)
            best = latest.max(1) if before is None else np.maximum(latest.max(1), before[:, 2])
            self._glimpses[link.viewpoint] = np.column_stack([latest, best])

    def _progress(self, step: int) -> Progress:
        while len(self._steps) <= step:
            stop = self._map.offered[len(self._steps)][0]
            self._look(stop.here)
            self._steps.append(self._summarize(stop))
        return self._steps[step]

    def _summarize(self, stop: Candidate) -> Progress:
        looks, here, run_map = self._looks, stop.viewpoint, self._map
        visits = Counter([here]) + (self._steps[-1].visits if self._steps else Counter())
        way_here = run_map.chosen[stop.step - 1].path if stop.step else (run_map.earlier or run_map).path[-2:]
        previous = way_here[-2] if len(way_here) > 1 and (stop.step or run_map.earlier) else here
        summaries = np.stack([look.summary for look in looks.values()])
        positions = np.array([look.panorama.position for look in looks.values()]) * STOREYS_APART
        scores = summaries[..., 0]
        ranked = np.sort(scores, 0)
        ahead = [glimpse[:, 2] for viewpoint, glimpse in self._glimpses.items() if viewpoint not in looks]
        shared = [
            ranked[-1],
            ranked[-3:][0],
            ranked[len(ranked) // 2],
            np.max(ahead, 0) if ahead else ranked[0] * 0 - 2,
        ]
        shared += [looks[viewpoint].summary[:, 0] for viewpoint in (here, previous, run_map.start.viewpoint)]
        best = np.array(list(looks))[scores.argmax(0)].tolist()
        return Progress(
            dict(looks),
            dict(self._glimpses),
            visits,
            previous,
            best,
            np.stack(shared, 1),
            len(ahead),
            summaries,
            positions,
        )

    def _matches(self, candidates: Sequence[Candidate], progress: Progress) -> np.ndarray:
        """[candidates, rows, match width]. An unvisited viewpoint stands in with the panorama that last showed it."""
        looks = progress.looks
        places = np.stack([looks.get(c.viewpoint, looks[c.seen_in.viewpoint]).summary for c in candidates])
        blank = np.zeros((ROWS, 3), np.float32)
        glimpses = np.stack([blank if c.is_stop else progress.glimpses[c.viewpoint] for c in candidates])
        unvisited = np.array([c.viewpoint not in looks for c in candidates])[:, None]
        best_positions = np.array([looks[viewpoint].panorama.position for viewpoint in progress.best])
        positions = np.array([c.position for c in candidates])
        to_best_m = cdist(positions, best_positions)
        shared = np.broadcast_to(progress.shared, (len(candidates), *progress.shared.shape))
        score, glimpse = places[..., 0], glimpses[..., :2].max(2)
        compared = [
            np.tanh(2 * (score - shared[..., 0])) * ~unvisited,  # with the best place so far
            np.tanh(2 * (glimpse - places[..., 1])) * unvisited,  # with the best view from where it was seen
            np.tanh(2 * (glimpses[..., 2] - shared[..., 3])) * unvisited,  # with the best of the frontier
            np.tanh(2 * (score - shared[..., 4])),  # with where the agent stands
            np.tanh(to_best_m / 4),
            score * ~unvisited,
            glimpse * unvisited,
            np.tanh(3 * (places[..., 3] - progress.summaries[..., 3].max(0))) * ~unvisited,  # by the mean of all views
            *_surroundings(positions * STOREYS_APART, score, progress),
        ]
        return np.concatenate([places, glimpses, shared, np.stack(compared, 2)], 2, dtype=np.float32)

    def _state(self, candidate: Candidate, progress: Progress, nearest_m: float) -> np.ndarray:
        run_map, viewpoint = self._map, candidate.viewpoint
        earlier, steps_left = run_map.earlier, run_map.max_steps - candidate.step
        numbers = [
            self.from_pixels,
            viewpoint in progress.looks and not candidate.is_stop,
            min(progress.visits[viewpoint], 3) / 2,
            viewpoint in run_map.seen_earlier,
            viewpoint == run_map.start.viewpoint,
            viewpoint == progress.previous,
            earlier is not None,
            earlier is not None and viewpoint == earlier.start.viewpoint,
            self.repeats,
            bool(self.phrases),
            math.exp(-steps_left / 3) * 2,
            math.tanh(progress.frontier / 4),
            progress.frontier == 0,
            math.log(len(progress.looks)) / 2,
            progress.frontier / (progress.frontier + len(progress.looks)),
            math.tanh(nearest_m / 2) * 2 - 1,
        ]
        return np.array(numbers + geometry_features(candidate), np.float32)


def _to_nearest_other_m(candidates: Sequence[Candidate], progress: Progress) -> list[float]:
    """From each candidate to the nearest visited viewpoint but its own, and 0 where there is none."""
    distances_m = cdist([c.position for c in candidates], progress.positions / STOREYS_APART)
    distances_m[np.array([c.viewpoint for c in candidates])[:, None] == np.array(list(progress.looks))] = np.inf
    return np.nan_to_num(distances_m.min(1), posinf=0).tolist()


def _surroundings(positions: np.ndarray, own_scores: np.ndarray, progress: Progress) -> list[np.ndarray]:
    """Each [candidates, rows]: how a candidate lies among the matches, which a relation such as "next to" needs."""
    scores = progress.summaries[..., 0]
    distances_m = cdist(positions, progress.positions)  # [candidates, looks]
    elsewhere = np.where((distances_m > ELSEWHERE_M)[..., None], scores, -2.5)
    best_positions = progress.positions[scores.argmax(0)]
    rivals = progress.positions[elsewhere[..., 1].argmax(1)]  # the first phrase's best place in another room
    own_m, rivals_m = cdist(positions, best_positions), cdist(rivals, best_positions)
    return [
        (scores - distances_m[..., None] / 3).max(1).clip(-2.5),
        np.tanh(2 * (own_scores - elsewhere.max(1))),
        np.tanh(own_m / 12),
        np.tanh((own_m - rivals_m) / 4),
    ]
