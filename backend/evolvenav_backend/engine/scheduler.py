"""The queue of steps. One worker takes all that wait together, so a batch grows with the load."""

from collections.abc import Iterator, Sequence
from threading import Condition, Thread
from typing import Protocol

from fastapi import Request

from evolvenav_backend.engine.jobs import Job
from evolvenav_backend.schemas.common import LIMITS
from evolvenav_backend.schemas.steps import StepAnswer, StepRequest
from evolvenav_world.errors import UserError

MAX_BATCH = 32
RETURN_S = 0.005  # the longest pause between two clients that come straight back


class BusyError(UserError):
    """The same request may succeed a moment later."""


class StepJob(Job):
    def __init__(self, request: Request, wish: StepRequest, visitor: str | None):
        super().__init__(request)
        self.wish, self.visitor = wish, visitor
        self.taken: int | None = None  # the number of the step, if this job added it to the run that it names


class Worker(Protocol):
    device: str
    perception: str

    def take(self, jobs: Sequence[StepJob]) -> Iterator[tuple[StepJob, StepAnswer | Exception]]: ...


class Scheduler:
    """Steps may be submitted while the agent loads: they wait for `start`."""

    def __init__(self, checkpoint: str):
        self.checkpoint = checkpoint
        self.worker: Worker | None = None
        self._waiting: list[StepJob] = []
        self._changed = Condition()
        self._stopped = False
        self._thread: Thread | None = None

    def start(self, worker: Worker) -> None:
        self.worker = worker
        self._thread = Thread(target=self._work, args=[worker], name="steps", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify()
        if self._thread:
            self._thread.join()

    @property
    def waiting(self) -> int:
        return sum(not job.abandoned for job in self._waiting)

    def submit(self, job: StepJob) -> None:
        with self._changed:
            self._waiting = [other for other in self._waiting if not other.abandoned]
            if len(self._waiting) >= LIMITS.waiting_steps:
                raise BusyError(f"{len(self._waiting)} steps are waiting already: try again shortly")
            self._waiting.append(job)
            self._changed.notify()

    def _work(self, worker: Worker) -> None:
        while not self._stopped:
            open_jobs = self._next_batch()
            answered = len(open_jobs)
            try:
                for job, result in worker.take(list(open_jobs)):
                    open_jobs.remove(job)
                    self._end(job, result)
            except Exception as error:  # such as a database that is down: the next batch may fare better
                for job in open_jobs:
                    job.end(error)
            self._await_return(answered)

    def _await_return(self, clients: int) -> None:
        """Otherwise the first client to come back would get a batch to itself, and hold up all the others."""
        with self._changed:
            expected = min(len(self._waiting) + clients, MAX_BATCH)
            while len(self._waiting) < expected and self._changed.wait(RETURN_S):
                pass

    def _next_batch(self) -> list[StepJob]:
        """At most one job for each run."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stopped)
            batch: dict[object, StepJob] = {}
            for job in self._waiting:
                if not job.abandoned and len(batch) < MAX_BATCH:
                    batch.setdefault(job.wish.run_id or job, job)
            self._waiting = [job for job in self._waiting if not job.abandoned and job not in batch.values()]
            return list(batch.values())

    def _end(self, job: StepJob, result: StepAnswer | Exception) -> None:
        """A call that asked for "the next step" while this one was being taken has raced for it, and gets it too."""
        with self._changed:
            for other in self._waiting:
                if other.wish.run_id == job.wish.run_id and other.wish.run_id and other.wish.step is None:
                    other.wish.step = job.taken
        job.end(result)
