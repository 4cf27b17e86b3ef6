"""Tours that are imported while the server runs."""

from collections.abc import Callable
from pathlib import Path

from evolvenav_backend.engine.jobs import AbandonedError, Job
from evolvenav_backend.schemas.buildings import ImportProgress
from evolvenav_world.env.building import Building
from evolvenav_world.importers import import_building


def import_tour(archive: Path, id: str, perception: str, job: Job) -> list[str]:
    """Into the user's own folder, since a data root may be shared. Returns the warnings. Stops if the client leaves."""

    def reporting(stage: str) -> Callable[[int, int], None]:
        def report(done: int, total: int) -> None:
            if job.abandoned:
                raise AbandonedError
            job.emit("progress", ImportProgress(stage=stage, done=done, total=total))

        return report

    def finish(building: Building) -> None:
        from evolvenav_model.perception import precompute  # the server starts to answer before torch is imported

        def load(name: str) -> "precompute.PanoramaEmbedder | precompute.Encoder":
            reporting("Loading the image model, which is downloaded the first time")(0, 0)
            model = precompute.load_perceiver(name)
            looking(0, len(precompute.waiting_for(building, name)))
            return model

        looking = reporting("Looking at the panoramas")
        precompute.perceive(building, perception, looking, load)

    if job.abandoned:
        raise AbandonedError
    return import_building(archive, id, None, finish, reporting("Converting the panoramas")).warnings
