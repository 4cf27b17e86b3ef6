"""The queue of steps. One worker takes those that wait together, so a batch grows with the load.

Steps wait in lanes by their instruction's length. The lanes share the worker's time equally, by start-time fair
queuing, and long instructions go in small batches. A short run so waits for one of those at most.
"""

import time
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from threading import Condition, Lock, Thread
from typing import Protocol

from evolvenav_backend.db.tables import RunRow
from evolvenav_backend.engine.jobs import StepJob
from evolvenav_backend.engine.plans import StepPlan
from evolvenav_backend.problems import BusyError
from evolvenav_backend.schemas.common import LIMITS
from evolvenav_backend.schemas.steps import StepAnswer
from evolvenav_model.checkpoints.locate import CheckpointId
from evolvenav_model.lesson import Tutor
from evolvenav_world.env.run_map import RunMap

LANE_BYTES = (512, 1024, 2048)  # the longest instruction of each lane but the last
LANE_BATCHES = (32, 4, 2, 1)
RETURN_S = 0.005  # the longest pause between two clients that come straight back


class Worker(Protocol):
    agent: CheckpointId
    device: str
    perception: str
    perceives: tuple[str, ...]
    tutor: Tutor | None

    def plan(self, job: StepJob) -> StepPlan | StepAnswer: ...

    def instruction_bytes(self, job: StepJob) -> int: ...

    def map_at(self, run: RunRow, steps: Sequence[StepAnswer]) -> RunMap: ...

    def take(self, jobs: Sequence[StepJob]) -> Iterator[tuple[StepJob, StepAnswer | Exception]]: ...


class Scheduler:
    """Steps may be submitted while the agent loads: they wait for `start`."""

    def __init__(self, checkpoint: str):
        self.checkpoint = checkpoint
        self.worker: Worker | None = None
        self.model_lock = Lock()  # for another thread that runs the model
        self._waiting: list[StepJob] = []
        self._changed = Condition()
        self._stopped = False
        self._thread: Thread | None = None
        self._clocks_s = [0.0] * len(LANE_BATCHES)  # the worker's time that each lane has used

    @property
    def agent(self) -> CheckpointId | None:
        return self.worker.agent if self.worker else None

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
            self._assign_lanes(worker)
            lane, open_jobs = self._next_batch()
            if not open_jobs:
                continue
            answered, began_s = len(open_jobs), time.perf_counter()
            try:
                with self.model_lock:
                    for job, result in worker.take(list(open_jobs)):
                        open_jobs.remove(job)
                        self._end(job, result)
            except Exception as error:  # such as a database that is down: the next batch may fare better
                for job in open_jobs:
                    job.end(error)
            self._clocks_s[lane] += time.perf_counter() - began_s
            self._await_return(lane, answered)

    def _assign_lanes(self, worker: Worker) -> None:
        """Waits for a job. Finding an instruction may read the database, so it is done without the lock."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._stopped)
            new = [job for job in self._waiting if job.lane is None]
        for job in new:
            try:
                job.lane = bisect_left(LANE_BYTES, worker.instruction_bytes(job))
            except Exception:  # taking the step meets the same error, and answers with it
                job.lane = 0

    def _await_return(self, lane: int, clients: int) -> None:
        """Otherwise the first client to come back would get a batch to itself, and hold up all the others."""

        def count() -> int:
            return sum(job.lane in (lane, None) for job in self._waiting)

        with self._changed:
            expected = min(count() + clients, LANE_BATCHES[lane])
            while count() < expected and self._changed.wait(RETURN_S):
                pass

    def _next_batch(self) -> tuple[int, list[StepJob]]:
        """From the lane that has had the least time, and at most one job for each run or idempotency key."""
        with self._changed:
            waiting = [job for job in self._waiting if not job.abandoned]
            lanes = sorted({job.lane for job in waiting if job.lane is not None})
            lane = min(lanes, key=self._clocks_s.__getitem__, default=0)
            if lanes:  # a lane saves up no time while it is empty
                self._clocks_s = [max(clock_s, self._clocks_s[lane]) for clock_s in self._clocks_s]
            batch: dict[object, StepJob] = {}
            for job in waiting:
                if job.lane == lane and len(batch) < LANE_BATCHES[lane]:
                    batch.setdefault(job.wish.run_id or job.key or job, job)
            self._waiting = [job for job in waiting if job not in batch.values()]
            return lane, list(batch.values())

    def _end(self, job: StepJob, result: StepAnswer | Exception) -> None:
        """A call that asked for "the next step" while this one was being taken has raced for it, and gets it too."""
        with self._changed:
            for other in self._waiting:
                wish = other.wish
                is_next = wish.run_id and wish.run_id == job.wish.run_id and wish.step is None
                if is_next and isinstance(result, StepAnswer) and wish.is_answered_by(result):
                    wish.step = job.taken
        job.end(result)
