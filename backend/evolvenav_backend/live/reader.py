"""Reads live runs' pictures in a thread of its own, so that no other run's step waits for one."""

import hashlib
from collections import OrderedDict
from concurrent.futures import ThreadPoolExecutor
from threading import BoundedSemaphore
from typing import TYPE_CHECKING

from PIL import Image

from evolvenav_backend.engine.jobs import StepJob
from evolvenav_backend.engine.scheduler import Scheduler
from evolvenav_backend.live.observations import as_observation
from evolvenav_backend.live.pictures import check_headers, whole_panorama
from evolvenav_backend.problems import BusyError
from evolvenav_backend.schemas.common import LIMITS
from evolvenav_backend.schemas.observations import LiveObservation
from evolvenav_backend.schemas.steps import StepAnswer
from evolvenav_world.env.panorama import IMAGE

if TYPE_CHECKING:
    from evolvenav_model.perception.percepts import Percepts

REMEMBERED_PICTURES = 128  # a simulator shows the same picture each time that it returns to a place


class PictureReader:
    def __init__(self, scheduler: Scheduler):
        self._scheduler = scheduler
        self._thread = ThreadPoolExecutor(1, "pictures")
        self._places = BoundedSemaphore(LIMITS.waiting_pictures)
        self._percepts: OrderedDict[bytes, Percepts] = OrderedDict()  # by a digest of the pixels, the oldest first

    def submit(self, job: StepJob, observation: LiveObservation) -> None:
        """Refuses or answers at once where it can. Otherwise the job joins the steps once its pictures are read."""
        check_headers(observation)
        if not (worker := self._scheduler.worker):
            raise BusyError("the agent is loading: try again shortly")
        plan = worker.plan(job)
        if isinstance(plan, StepAnswer):
            job.emit_stored(plan)
            return job.end(plan)
        job.wish.step = plan.number  # calls that overlap for this step then make one
        if not self._places.acquire(blocking=False):
            raise BusyError(f"{LIMITS.waiting_pictures} observations are waiting already: try again shortly")
        self._thread.submit(self._read, job, observation, worker.perceives)
        return None

    def _read(self, job: StepJob, observation: LiveObservation, perceives: tuple[str, ...]) -> None:
        try:
            if not job.abandoned:
                image = whole_panorama(observation)
                job.observation = as_observation(observation, image, *self._perceive(image, perceives))
                self._scheduler.submit(job)
        except Exception as error:
            job.end(error)
        finally:
            self._places.release()

    def _perceive(self, image: Image.Image, perceives: tuple[str, ...]) -> "Percepts":
        if set(perceives) <= {IMAGE}:
            return (), {}
        from evolvenav_model.perception.percepts import perceive_picture  # the server answers before torch is imported

        digest = hashlib.sha256(repr(image.size).encode() + image.tobytes()).digest()
        self._percepts[digest] = percepts = self._percepts.pop(digest, None) or perceive_picture(image, perceives)
        if len(self._percepts) > REMEMBERED_PICTURES:
            self._percepts.popitem(last=False)
        return percepts
