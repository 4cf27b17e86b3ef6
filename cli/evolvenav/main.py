"""The `evolvenav` command."""

import logging
import sys
import warnings

import typer

from evolvenav import bench, benchmarks, buildings, converting, houses, navigating, serving, training
from evolvenav import data as data_root
from evolvenav.options import expand_homes
from evolvenav.tuning import collect_rarely, limit_kernel_caches, quieten_transformers, reuse_freed_memory
from evolvenav_world.errors import UserError
from evolvenav_world.files import ACCESS_ERRORS, DISK_ERRORS

app = typer.Typer(
    help="An LLM agent that follows instructions through a building, and says what it heads for.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(serving.serve)
app.command()(serving.ui)
app.command()(navigating.navigate)
app.command()(training.train)
app.command()(training.push)
app.command()(converting.convert)
app.command()(training.tables)
app.command("eval")(benchmarks.evaluate)
app.command()(benchmarks.score)
app.command()(bench.bench)
app.command()(houses.houses)
app.command("import")(buildings.import_tour)

data = typer.Typer(help="Prepare a data root.", rich_markup_mode=None)
data.command()(data_root.fetch)
data.command()(data_root.check)
data.command()(buildings.features)
data.command()(data_root.landmarks)
app.add_typer(data, name="data")


def main() -> None:
    logging.basicConfig(format="%(levelname)s: %(message)s")
    warnings.filterwarnings("ignore", "Image size .* decompression bomb")  # images.MAX_PIXELS is the limit here
    reuse_freed_memory()
    collect_rarely()
    limit_kernel_caches()
    quieten_transformers()
    try:
        sys.exit(app(expand_homes(sys.argv[1:]) or ["--help"], standalone_mode=False))
    except (UserError, typer.TyperException) as error:
        message = str(error) if isinstance(error, UserError) else error.format_message()
        _fail(message)
    except OSError as error:
        if error.errno not in DISK_ERRORS | ACCESS_ERRORS:
            raise
        _fail(f"{error.filename or 'a file cannot be written'}: {error.strerror}")


def _fail(message: str) -> None:
    print("error:", *map(str.strip, message.splitlines()), file=sys.stderr)
    sys.exit(2)
