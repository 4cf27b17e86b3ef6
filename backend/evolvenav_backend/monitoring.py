"""Prometheus metrics. The library adds the process's memory and CPU time."""

import time

from prometheus_client import Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

REQUEST_SECONDS = Histogram("evolvenav_request_seconds", "Time to answer a request.", ["route", "status"])
MODEL_SECONDS = Histogram("evolvenav_model_seconds", "The model's time for a batch of steps, with their reasoning.")
BATCH_STEPS = Histogram("evolvenav_batch_steps", "Steps taken together.", buckets=(1, 2, 4, 8, 16, 32))
STEPS = Counter("evolvenav_steps", "Steps taken and stored.")
REPLAYS = Counter("evolvenav_replays", "Steps whose run had no KV cache, and was read from the database.")
WAITING_STEPS = Gauge("evolvenav_waiting_steps", "Steps in the queue.")
CACHED_BYTES = Gauge("evolvenav_cached_bytes", "The size of the KV caches that are kept between steps.")


class Timer:
    """Times the API's requests by their route's name, which holds no id."""

    def __init__(self, app: ASGIApp):
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began_s, status = time.perf_counter(), 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, note_status)
        finally:
            endpoint = scope.get("endpoint")
            if endpoint and endpoint.__module__.startswith(__package__):
                REQUEST_SECONDS.labels(endpoint.__name__, status).observe(time.perf_counter() - began_s)
