"""`evolvenav.Client`: typed calls to a server, or to the same application in this process."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx2

from evolvenav.agent import StrPath
from evolvenav_backend.schemas.buildings import BuildingAnswer, LiveBuilding
from evolvenav_backend.schemas.common import Problem
from evolvenav_backend.schemas.observations import LiveObservation
from evolvenav_backend.schemas.runs import RunAnswer, RunPage
from evolvenav_backend.schemas.steps import Move, StepAnswer, Token
from evolvenav_model.policy import Policy
from evolvenav_world.errors import ConflictError, NotFoundError, StorageError, UserError

T = TypeVar("T")
OnEvent = Callable[[Move | Token], object]
REFUSALS: dict[int, type[UserError]] = {404: NotFoundError, 409: ConflictError, 507: StorageError}
PASSING_STATUSES = (429, 502, 503, 504)
RETRY_PAUSE_S = 0.5
ANSWER_TIMEOUT_S = 600  # a step may wait for a queue of pictures to be read on a CPU


class UnavailableError(UserError):
    """The server cannot be reached, or is busy."""


class Client:
    """A call that meets a lost connection or a busy server is repeated for `retry_s`, and never makes a second step.

    With `on_event`, a step is streamed: it is given the `Move` as soon as the agent has decided, then each `Token` of
    the reasoning. If the call has to be repeated, they begin again.
    """

    def __init__(self, url: str = "http://localhost:8000", *, key: str | None = None, retry_s: float = 60):
        if not url.startswith(("http://", "https://")):
            raise UserError(f"the server's address, {url!r}, must begin with http:// or https://")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        self._retry_s, self._held = retry_s, ExitStack()
        timeout = httpx2.Timeout(ANSWER_TIMEOUT_S, connect=10)
        self._http = self._held.enter_context(httpx2.Client(base_url=url, headers=headers, timeout=timeout))

    @classmethod
    def in_process(
        cls, agent: StrPath | Policy = "lite", *, data: StrPath | None = None, database: str | None = None
    ) -> Self:
        """With no server. `agent` is a checkpoint or a policy. Without a `database` URL, runs last until `close`."""
        from evolvenav.embedded import embedded_api

        client = cls(retry_s=0)
        client._http = client._held.enter_context(embedded_api(agent, data, database))
        return client

    def close(self) -> None:
        self._held.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def begin(
        self,
        instruction: str,
        observation: LiveObservation | None = None,
        *,
        building: str | None = None,
        start: str | None = None,
        heading: float | None = None,
        choose: str | None = None,
        on_event: OnEvent | None = None,
    ) -> StepAnswer:
        """The first step of a live run, or of a run in a stored `building`."""
        place = {"building": building, "start": start, "heading": heading}
        return self._step(observation, on_event, instruction=instruction, choose=choose, **place)

    def begin_episode(
        self, dataset: str, split: str, episode: str, *, choose: str | None = None, on_event: OnEvent | None = None
    ) -> StepAnswer:
        return self._step(None, on_event, dataset=dataset, split=split, episode=episode, choose=choose)

    def step(
        self,
        after: Move,
        observation: LiveObservation | None = None,
        *,
        choose: str | None = None,
        on_event: OnEvent | None = None,
    ) -> StepAnswer:
        """The step that follows an answer. A live run needs the observation from where that move has ended."""
        return self._step(observation, on_event, run_id=after.run_id, step=after.step + 1, choose=choose)

    def follow_up(
        self,
        after: Move,
        instruction: str,
        observation: LiveObservation | None = None,
        *,
        on_event: OnEvent | None = None,
    ) -> StepAnswer:
        """As `step`, with a new instruction. The run may have ended."""
        return self._step(observation, on_event, run_id=after.run_id, step=after.step + 1, instruction=instruction)

    def branch(self, at: Move, *, choose: str | None = None, on_event: OnEvent | None = None) -> StepAnswer:
        """Takes a stored step anew, in a copy of its run."""
        return self._step(None, on_event, run_id=at.run_id, step=at.step, branch=True, choose=choose)

    def run(self, run_id: str) -> RunAnswer:
        return RunAnswer.model_validate_json(self._request("GET", "runs", run_id))

    def runs(self, search: str = "", offset: int = 0, limit: int = 50) -> RunPage:
        return RunPage.model_validate_json(self._request("GET", "runs", search=search, offset=offset, limit=limit))

    def delete(self, run_id: str) -> None:
        self._request("DELETE", "runs", run_id)

    def building(self, id: str) -> BuildingAnswer:
        return BuildingAnswer.model_validate_json(self._request("GET", "buildings", id))

    def panorama(self, building: str, viewpoint: str) -> bytes:
        """An equirectangular JPEG, with heading 0 at its centre."""
        return self._request("GET", "buildings", building, "viewpoints", viewpoint, "panorama")

    def live_map(self, run_id: str) -> LiveBuilding:
        return LiveBuilding.model_validate_json(self._request("GET", "runs", run_id, "building"))

    def live_panorama(self, run_id: str, viewpoint: str) -> bytes:
        return self._request("GET", "runs", run_id, "building", "viewpoints", viewpoint, "panorama")

    def _step(self, observation: LiveObservation | None, on_event: OnEvent | None, **fields: Any) -> StepAnswer:
        body = fields | {"observation": observation and observation.model_dump(mode="json")}
        headers = {"Idempotency-Key": secrets.token_hex(16)}

        def post() -> StepAnswer:
            return StepAnswer.model_validate_json(
                _accepted(self._http.post("step", json=body, headers=headers)).content
            )

        return self._retried(post if on_event is None else lambda: self._stream(body, headers, on_event))

    def _stream(self, body: dict[str, Any], headers: dict[str, str], on_event: OnEvent) -> StepAnswer:
        with self._http.sse("step", method="POST", json=body, headers=headers) as events:
            _accepted(events.response)
            for event in events:
                if event.event == "step":
                    return StepAnswer.model_validate_json(event.data)
                if event.event == "error":
                    raise UserError(Problem.model_validate_json(event.data).detail)
                on_event((Move if event.event == "action" else Token).model_validate_json(event.data))
        raise UnavailableError("the stream ended before the step's answer")

    def _request(self, method: str, *parts: str, **query: str | int) -> bytes:
        if any(part in ("", ".", "..") or "/" in part for part in parts):
            raise NotFoundError(f"there is nothing at {'/'.join(parts)!r}")
        path = "/".join(quote(part, safe="") for part in parts)
        return self._retried(lambda: _accepted(self._http.request(method, path, params=query)).content)

    def _retried(self, call: Callable[[], T]) -> T:
        deadline_s = time.monotonic() + self._retry_s
        while True:
            try:
                return call()
            except (httpx2.TransportError, UnavailableError) as error:
                if time.monotonic() >= deadline_s:
                    raise UnavailableError(f"the server at {self._http.base_url} is unavailable: {error}") from None
            time.sleep(RETRY_PAUSE_S)


def _accepted(response: httpx2.Response) -> httpx2.Response:
    if response.is_success:
        return response
    response.read()
    explained = response.headers.get("content-type") == "application/json" and response.json().get("detail")
    kind = (
        UnavailableError if response.status_code in PASSING_STATUSES else REFUSALS.get(response.status_code, UserError)
    )
    raise kind(explained or f"the server answered {response.status_code}")
