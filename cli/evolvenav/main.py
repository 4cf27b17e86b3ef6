"""The `evolvenav` command."""

import logging
import sys

import typer

from evolvenav import benchmarks, buildings, navigating, serving, training
from evolvenav_world.errors import UserError

app = typer.Typer(
    help="An LLM agent that follows instructions through a building, and says what it heads for.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serving.serve)
app.command()(serving.ui)
app.command()(navigating.navigate)
app.command()(training.train)
app.command("eval")(benchmarks.evaluate)
app.command()(benchmarks.score)
app.command()(buildings.houses)

data = typer.Typer(help="Prepare a data root.", no_args_is_help=True, rich_markup_mode=None)
data.command()(buildings.features)
app.add_typer(data, name="data")


def main() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    try:
        app()
    except UserError as error:
        print("error:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2)
