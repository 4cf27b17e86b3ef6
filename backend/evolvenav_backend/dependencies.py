"""What routes share, injected by type."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request

from evolvenav_backend.db.probe import WriteProbe
from evolvenav_backend.db.results import ResultsStore
from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.engine.scheduler import Scheduler
from evolvenav_backend.guard import VISITOR_HEADER
from evolvenav_backend.live.reader import PictureReader
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.schemas.common import Text


@dataclass
class Services:
    world: LiveWorld
    store: RunStore
    results: ResultsStore
    probe: WriteProbe
    scheduler: Scheduler
    reader: PictureReader
    # One import and one leaderboard file at a time. A process that ends waits for the import to clean up.
    importer: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1, "imports"))
    scoring: asyncio.Lock = field(default_factory=asyncio.Lock)
    teaching: asyncio.Lock = field(default_factory=asyncio.Lock)  # so that a step waits for one lesson at most


async def _services(request: Request) -> Services:
    return request.app.state.services


async def _world(request: Request) -> LiveWorld:
    return request.app.state.services.world


async def _visitor(request: Request) -> str | None:
    return request.headers.get(VISITOR_HEADER)


async def _owner(request: Request) -> None:
    if VISITOR_HEADER in request.headers:
        raise HTTPException(403, "this server is public, and only its owner may upload or delete")


ServicesDep = Annotated[Services, Depends(_services)]
WorldDep = Annotated[LiveWorld, Depends(_world)]
Visitor = Annotated[str | None, Depends(_visitor)]  # None for the server's owner
OWNER_ONLY = [Depends(_owner)]

Offset = Annotated[int, Query(ge=0, le=1_000_000_000)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Words = Annotated[Text, Query(max_length=200, description="Words of the instruction, in any order, or an id.")]
