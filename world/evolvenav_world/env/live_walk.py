"""The environment's side of a run in a place that is not stored: a caller shows it each panorama."""

from evolvenav_world.env.panorama import Panorama
from evolvenav_world.env.run_map import Candidate, RunMap


class LiveWalk:
    """As a `Walk`. The caller sets `here` after each move, which need not have ended where it was meant to."""

    def __init__(self, instruction: str, here: Panorama, max_steps: int, far_candidates: int):
        self.here = here
        self.map = RunMap(instruction, here, max_steps, far_candidates)

    @property
    def held_bytes(self) -> int:
        """Of the pictures and arrays in its maps, which no building shares."""
        maps = [self.map]
        while earlier := maps[-1].earlier:
            maps.append(earlier)
        panoramas = {candidates[0].here for run_map in maps for candidates in run_map.offered}
        arrays = [array for each in panoramas for array in (each.embeddings, *each.features.values())]
        return sum(len(each.image or b"") for each in panoramas) + sum(a.nbytes for a in arrays if a is not None)

    def candidate(self, viewpoint: str) -> Candidate:
        return self.map.candidate(viewpoint)

    def observe(self) -> None:
        if self.map.needs_panorama:
            self.map.see(self.here)

    def follow_up(self, instruction: str, max_steps: int) -> None:
        self.map = self.map.follow_up(instruction, self.here, max_steps)
