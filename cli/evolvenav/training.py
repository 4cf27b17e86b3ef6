"""`evolvenav train`."""

from typing import Annotated

from typer import Argument


def train(
    recipe: Annotated[str, Argument(help="lite-stage1, lite-stage2, or a YAML file.")],
    overrides: Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Such as data=DIR.")] = None,
) -> None:
    """Train an agent, and print its checkpoint's folder. The same command resumes a run that was cut short."""
    from evolvenav_training.recipe import load_recipe

    settings = load_recipe(recipe, overrides or [])

    from evolvenav_training.trainer import Trainer

    print(Trainer(settings).train())
