"""`evolvenav train`, `push` and `tables`."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from evolvenav.options import CHECKPOINT_HELP, Data
from evolvenav.tuning import keep_freed_memory
from evolvenav_world.progress import console
from evolvenav_world.world import World


def train(
    recipe: Annotated[str, Argument(help="A shipped recipe, such as lite-stage1 or paper-stage1, or a YAML file.")],
    overrides: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Such as data=DIR.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check the data, and estimate the memory needed.")] = False,
    gpus: Annotated[int | None, Option(min=1, help="For the estimate. By default 8 if it shards, else 1.")] = None,
) -> None:
    """Train an agent, and print its checkpoint's folder. The same command resumes a run that was cut short."""
    from evolvenav_training.recipe import load_recipe

    settings = load_recipe(recipe, overrides or [])
    if dry_run:
        from evolvenav_training import dry_run as checks

        print(*checks.dry_run(settings, gpus or (8 if settings.shard else 1)), sep="\n")
        return

    from evolvenav_training.distributed.ranks import joining, rank
    from evolvenav_training.run_folder import locked
    from evolvenav_training.trainer import Trainer

    keep_freed_memory()
    with joining(), locked(settings.out):
        trainer = Trainer(settings)
        if not (checkpoint := trainer.train()):
            console.print(f"Saved after iteration {trainer.done}. The same command goes on from there.")
            raise Exit(128 + signal.SIGTERM)
        if rank() == 0:
            print(checkpoint)


def push(
    checkpoint: Annotated[str, Argument(help=CHECKPOINT_HELP)],
    repository: Annotated[str, Argument(metavar="OWNER/NAME", help="It is created if it does not exist.")],
    public: Annotated[bool, Option("--public", help="Make a new repository public. Check the terms first.")] = False,
) -> None:
    """Upload a checkpoint and its model card to Hugging Face, and print the name that loads that commit."""
    from evolvenav_model.checkpoints.push import push_checkpoint

    print(push_checkpoint(checkpoint, repository, private=not public))


def tables(runs: Annotated[Path, Argument(help="A folder of training runs.")], data: Data = None) -> None:
    """Evaluate each finished run on val_unseen, and print the paper's tables beside its figures."""
    from evolvenav_training.evaluation.paper_tables import tables

    print("\n".join(tables(runs, World(data))).strip())
