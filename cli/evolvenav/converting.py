"""`evolvenav convert`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evolvenav_world.progress import console


def convert(
    file: Annotated[Path, Argument(help="A .pt file that EvolveNav's or NaviLLM's code saved.")],
    code: Annotated[Path, Option(metavar="DIR", help="Your copy of that code, for its prompts. It is never run.")],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the checkpoint.")],
    backbone: Annotated[str, Option(help="For its settings and tokenizer alone.")] = "lmsys/vicuna-7b-v1.1",
    origin: Annotated[Literal["evolvenav", "navillm"] | None, Option(help="By default, told from the file.")] = None,
    lora_alpha: Annotated[int, Option(min=1, help="Of a second stage. The file does not record it.")] = 256,
) -> None:
    """Turn a model of EvolveNav's or NaviLLM's own code into a checkpoint, and print its folder."""
    from evolvenav_model.navillm.convert import convert

    if convert(file, code, out, backbone, origin, lora_alpha) == "navillm":
        console.print("NaviLLM was not taught to reason, so it moves in silence. The recipe paper-teach can teach it.")
    print(out)
