"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Data = Annotated[Path | None, Option(metavar="DIR", help="A data root, with R2R, CVDN or buildings of your own.")]
Checkpoint = Annotated[Path | None, Option(metavar="DIR", help="By default, the shipped lite agent.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
