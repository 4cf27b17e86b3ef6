"""Leaderboard files. `GET /episodes?results=ID` lists what one holds."""

from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool

from evolvenav_backend.db.results import score_file
from evolvenav_backend.db.tables import Results
from evolvenav_backend.dependencies import OWNER_ONLY, Services, ServicesDep
from evolvenav_backend.schemas.common import Text
from evolvenav_backend.schemas.episodes import AddedResults, ResultsAnswer
from evolvenav_backend.uploads import FILE_BODY, FileName, received, renamed
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.results import read_results

router = APIRouter(prefix="/results", tags=["results"])


@router.post("", dependencies=OWNER_ONLY, openapi_extra=FILE_BODY)
async def add_results(request: Request, services: ServicesDep, name: FileName = "results.json") -> AddedResults:
    """The body is a leaderboard file, from any agent. Its episodes' ids tell which split it is for."""
    async with received(request, ".jsonl" if name.lower().endswith(".jsonl") else ".json") as file:
        return await run_in_threadpool(_add, services, file, name)


def _add(services: Services, file: Path, name: str) -> AddedResults:
    try:
        content = read_results(file)
        results, report = score_file(services.world, name, content)
    except UserError as error:
        raise renamed(error, file, name) from None
    services.results.add(results, content.paths, report.scores)
    return AddedResults(**results.model_dump(), warnings=list(report.warnings))


@router.get("")
def list_results(services: ServicesDep) -> list[ResultsAnswer]:
    """The latest first."""
    return [_answer(results) for results in services.results.all()]


@router.delete("/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_results(id: Text, services: ServicesDep) -> None:
    services.results.delete(services.results.get(id))


def _answer(results: Results) -> ResultsAnswer:
    return ResultsAnswer(**results.model_dump())
