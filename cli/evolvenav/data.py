"""`evolvenav data fetch`, `check` and `landmarks`."""

import json
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import httpx2
from rich.prompt import Confirm
from typer import Exit, Option

from evolvenav.buildings import Buildings, chosen_buildings
from evolvenav.options import Data
from evolvenav_world.datasets.dataset import PublicFile
from evolvenav_world.datasets.inventory import take_inventory
from evolvenav_world.datasets.public import download, public_files, terms
from evolvenav_world.env.building import Building
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.progress import console, progress_bar
from evolvenav_world.views.nouns import Nouns
from evolvenav_world.views.phrases import phrases_file, write_phrases

Root = Annotated[Path, Option("--data", metavar="DIR", help="The data root.")]
Reader = Callable[[Building, list[str]], Iterator[tuple[str, list[list[str]]]]]  # yields each viewpoint's phrases
DOWNLOADS_AT_ONCE = 8


def fetch(
    data: Root,
    accept_terms: Annotated[bool, Option("--accept-terms", help="Accept the terms without being asked.")] = False,
    mirror: Annotated[str | None, Option(metavar="URL", help="A data root behind a web server, to copy from.")] = None,
    dataset: Annotated[list[str] | None, Option(metavar="NAME", help="Only this one. May be repeated.")] = None,
) -> None:
    """Download the graphs, the captions and the datasets. Files that are there already are left alone."""
    if waiting := [
        file for file in public_files([name.lower() for name in dataset or ()]) if not (data / file.path).exists()
    ]:
        print(terms(), file=sys.stderr)
        if not (accept_terms or (sys.stdin.isatty() and Confirm.ask("Do you accept these terms?", console=console))):
            raise UserError("the terms were not accepted, so nothing was downloaded: --accept-terms accepts them")
    if problems := _download_all(waiting, data, mirror):
        raise UserError(f"{len(problems)} of {len(waiting)} files failed (run this again to retry): {problems[0]}")
    print(f"Downloaded {len(waiting)} files. `evolvenav data check --data {data}` says what else there is to get.")
    if unsummed := [file.path for file in waiting if file.sha256 is None]:
        print(f"No checksum is known for {', '.join(unsummed)}.")


def _download_all(files: list[PublicFile], root: Path, mirror: str | None) -> list[str]:
    def attempt(file: PublicFile) -> str:
        try:
            download(client, file, root, mirror)
        except UserError as error:
            return str(error)
        return ""

    with httpx2.Client() as client, ThreadPoolExecutor(DOWNLOADS_AT_ONCE) as pool, progress_bar() as bar:
        return list(filter(None, bar.track(pool.map(attempt, files), len(files), description="downloading")))


def check(data: Root, as_json: Annotated[bool, Option("--json", help="Print one object.")] = False) -> None:
    """Say what a data root has, lacks and gets wrong, and where to get it. The exit status is 1 if any is broken."""
    findings = list(take_inventory(data))
    if as_json:
        print(json.dumps({item: {"status": s, "detail": d, "remedy": r} for item, s, d, r in findings}))
    else:
        for item, status, detail, remedy in findings:
            print(f"{status:<9}{item:<25}{detail}" + (f"\n{'':<34}-> {remedy}" if remedy else ""))
    raise Exit(any(finding.status == "broken" for finding in findings))


def landmarks(
    data: Data = None,
    building: Buildings = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default, the data root's t2t_landmarks/.")] = None,
    captioner: Annotated[str, Option(metavar="NAME", help="Of Hugging Face.")] = "HuggingFaceTB/SmolVLM-256M-Instruct",
    from_captions: Annotated[bool, Option("--from-captions", help="Read stored captions, and no pixels.")] = False,
    spacy: Annotated[str, Option(metavar="NAME", help="A spaCy pipeline, by name or folder.")] = "en_core_web_sm",
    batch: Annotated[int, Option(min=1, max=36, help="Views that are captioned at once.")] = 12,
) -> None:
    """Caption each view, and keep its noun phrases as landmark labels. The same command resumes."""
    if (folder := out or (data and data / "t2t_landmarks")) is None:
        raise UserError("give a --data root, or a folder for the labels as --out")
    buildings = chosen_buildings(data, building)
    if not from_captions and not building and not (buildings := [b for b in buildings if b.has_panoramas]):
        raise NotFoundError(f"no building under {data} has panoramas: --from-captions reads their captions instead")
    waiting = {b: [v for v in b.positions if not phrases_file(folder, b.id, v).exists()] for b in buildings}
    if total := sum(map(len, waiting.values())):
        read = _caption_reader(Nouns(spacy)) if from_captions else _pixel_reader(Nouns(spacy), captioner, batch)
        with progress_bar() as bar:
            task = bar.add_task("labelling", total=total)
            for place, viewpoints in waiting.items():
                for viewpoint, phrases in read(place, viewpoints):
                    write_phrases(phrases_file(folder, place.id, viewpoint), phrases)
                    bar.advance(task)
    print(folder)


def _caption_reader(nouns: Nouns) -> Reader:
    return lambda building, viewpoints: ((v, nouns.of_slots(building.captions(v))) for v in viewpoints)


def _pixel_reader(nouns: Nouns, name: str, batch: int) -> Reader:
    from evolvenav_model.perception.captioner import Captioner
    from evolvenav_model.perception.precompute import read_ahead

    captioner = Captioner(name)

    def read(building: Building, viewpoints: list[str]) -> Iterator[tuple[str, list[list[str]]]]:
        for viewpoint, views in read_ahead(building, viewpoints, captioner.views):
            yield viewpoint, nouns([text for at in range(0, 36, batch) for text in captioner(views[at : at + batch])])

    return read
