"""Tours that are imported while the server runs."""

from collections.abc import Callable
from pathlib import Path

from evolvenav_backend.engine.jobs import AbandonedError, Job
from evolvenav_backend.schemas.buildings import Progress
from evolvenav_world.env.building import Building
from evolvenav_world.importers import import_building
from evolvenav_world.world import World


class GrowingWorld(World):
    """Finds a building that another replica, or the command line, has imported since the server started."""

    def building(self, id: str) -> Building:
        if id not in self.building_ids:
            self.refresh()
        return super().building(id)


def import_tour(archive: Path, id: str, perception: str, job: Job) -> None:
    """Into the user's own folder, since a data root may be shared or read-only. It stops if the client leaves."""

    def reporting(stage: str) -> Callable[[int, int], None]:
        def report(done: int, total: int) -> None:
            if job.abandoned:
                raise AbandonedError
            job.emit("progress", Progress(stage=stage, done=done, total=total))

        return report

    def finish(building: Building) -> None:
        from evolvenav_model.perception.precompute import (
            perceive,  # the server starts to answer before torch is imported
        )

        perceive(building, perception, reporting("Looking at the panoramas"))

    import_building(archive, id, None, finish, reporting("Converting the panoramas"))
