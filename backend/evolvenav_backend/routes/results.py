"""Leaderboard files. `GET /episodes?results=ID` lists what one holds."""

from contextlib import ExitStack
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from evolvenav_backend.db.results import score_file
from evolvenav_backend.db.tables import Results
from evolvenav_backend.dependencies import OWNER_ONLY, Services, ServicesDep
from evolvenav_backend.schemas.common import LIMITS, Text
from evolvenav_backend.schemas.episodes import ResultsAnswer
from evolvenav_backend.uploads import FILE_BODY, FileName, receive, renamed
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.comparison import Comparison, compare
from evolvenav_world.evaluation.results import read_results

router = APIRouter(prefix="/results", tags=["results"])


@router.post("", dependencies=OWNER_ONLY, openapi_extra=FILE_BODY)
async def add_results(request: Request, services: ServicesDep, name: FileName = "results.json") -> ResultsAnswer:
    """The body is a leaderboard file, from any agent. Its episodes' ids tell which split it is for."""
    with ExitStack() as stack:
        file = await receive(request, ".jsonl" if name.lower().endswith(".jsonl") else ".json", stack)
        async with services.scoring:
            return await run_in_threadpool(_add, services, file, name)


def _add(services: Services, file: Path, name: str) -> ResultsAnswer:
    try:
        content = read_results(file, LIMITS.results_values)
        results, report = score_file(services.world, name, content)
    except UserError as error:
        raise renamed(error, file, name) from None
    services.results.add(results, content.paths, report.scores)
    return _answer(results)


@router.get("")
def list_results(services: ServicesDep) -> list[ResultsAnswer]:
    """The latest first."""
    return [_answer(results) for results in services.results.all()]


@router.get("/{id}/against/{other}")
def compare_results(id: Text, other: Text, services: ServicesDep) -> Comparison:
    """Over the episodes that both hold: each score's difference with its 95% interval, and who wins where."""
    return compare(*map(services.results.scores, services.results.pair(id, other)))


@router.delete("/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_results(id: Text, services: ServicesDep) -> None:
    services.results.delete(services.results.get(id))


def _answer(results: Results) -> ResultsAnswer:
    return ResultsAnswer(**results.model_dump())
