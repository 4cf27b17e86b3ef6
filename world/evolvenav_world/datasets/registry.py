"""The datasets, by name."""

from typing import Annotated

from pydantic import AfterValidator, Field

from evolvenav_world.datasets.cvdn import CVDN
from evolvenav_world.datasets.dataset import Dataset
from evolvenav_world.datasets.demo import Demo
from evolvenav_world.datasets.r2r import R2R
from evolvenav_world.datasets.reverie import Reverie
from evolvenav_world.errors import NotFoundError

DATASETS: dict[str, Dataset] = {dataset.name: dataset for dataset in (Demo(), R2R(), CVDN(), Reverie())}


def register_dataset(dataset: Dataset) -> None:
    DATASETS[dataset.name] = dataset


def get_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise NotFoundError(f"there is no dataset {name!r}: choose from {', '.join(DATASETS)}")
    return DATASETS[name]


def _registered(name: str) -> str:
    if name not in DATASETS:
        raise ValueError(f"choose from {', '.join(DATASETS)}")
    return name


DatasetName = Annotated[
    str, AfterValidator(_registered), Field(json_schema_extra=lambda schema: schema.update(enum=list(DATASETS)))
]
