"""Options that several commands share."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

Data = Annotated[Path | None, Option(metavar="DIR", help="A data root, with benchmarks or buildings of your own.")]
CHECKPOINT_HELP = "The shipped agent lite, a folder, or a Hugging Face repository as OWNER/NAME[@REVISION]."
Checkpoint = Annotated[str | None, Option(metavar="NAME", help=f"{CHECKPOINT_HELP} By default, lite.")]
PolicyOption = Annotated[
    str | None, Option("--policy", metavar="MODULE:CLASS", help="An agent of your own, in place of a checkpoint.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]


def expand_homes(arguments: list[str]) -> list[str]:
    """Expands the `~/` that a shell leaves alone: in `--option=~/path`, and in a quoted argument."""
    return [re.sub(r"^(--[\w-]+=)?~(?=/)", lambda match: f"{match[1] or ''}{Path.home()}", each) for each in arguments]
