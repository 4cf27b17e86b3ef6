"""Plays a run at a pace that can be followed: the agent itself is much quicker."""

from asyncio import sleep
from collections.abc import AsyncIterator
from typing import Literal

from evolvenav_frontend.api import Api, Json
from evolvenav_frontend.visit import Run, Visit

TOKEN_S = 0.045
TURN_S = 0.75
ARRIVAL_S = 0.65
Change = Literal["text", "everything"]


async def play(api: Api, visit: Visit, run: Run, request: Json) -> AsyncIterator[Change]:
    """Changes `visit`, and yields each time that the page should show it."""
    while not run.over:
        async for name, data in api.step(request):
            if name == "action":
                visit.run = run
                run.steps.append(data | {"text": ""})
                if moves := data["action"]["path"][1:]:
                    visit.heading_rad = visit.heading_to(moves[0])
                yield "everything"
            elif name == "token":
                run.steps[-1]["text"] += data["text"]
                yield "text"
                await sleep(TOKEN_S)
            elif name == "step":
                answer = data
        async for change in _move(api, visit, run, answer["action"]["path"][1:]):
            yield change
        run.steps[-1] = answer
        yield "everything" if run.over else "text"
        request = {"run_id": answer["run_id"], "step": answer["step"] + 1}


async def _move(api: Api, visit: Visit, run: Run, viewpoints: list[str]) -> AsyncIterator[Change]:
    for hop, viewpoint in enumerate(viewpoints):
        if hop:
            visit.heading_rad = visit.heading_to(viewpoint)
            yield "everything"
        await sleep(TURN_S if hop else TURN_S / 2)
        await visit.go(api, visit.building["id"], viewpoint, visit.heading_rad)
        run.path.append(viewpoint)
        yield "everything"
        await sleep(ARRIVAL_S)
