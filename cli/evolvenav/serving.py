"""`evolvenav serve` and `evolvenav ui`."""

from typing import Annotated

from typer import Option

from evolvenav.options import Checkpoint, Data
from evolvenav_world.errors import UserError
from evolvenav_world.progress import console
from evolvenav_world.world import World

Host = Annotated[str, Option(help="Any address but loopback opens the server to all who can reach it.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")]


def serve(
    checkpoint: Checkpoint = None,
    data: Data = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    database: Annotated[str | None, Option(metavar="URL", help="By default, SQLite in your data folder.")] = None,
) -> None:
    """Serve the page at /, and the API beside it."""
    from evolvenav.listener import Listener
    from evolvenav_backend.store import Store

    world, listener, store = World(data), Listener(host, port), Store(database)
    with console.status("Loading the agent…"):
        from evolvenav_backend.app import create_app
        from evolvenav_backend.stepper import Stepper
        from evolvenav_frontend.page import mount_page
        from evolvenav_model.checkpoint import load_checkpoint

        stepper = Stepper(load_checkpoint(checkpoint), world, store)
    app = create_app(stepper, checkpoint.name if checkpoint else "lite")
    listener.run(mount_page(app, listener.url))


def ui(
    api: Annotated[str, Option(metavar="URL", help="Where `evolvenav serve` listens.")],
    host: Host = "127.0.0.1",
    port: Port = 7860,
) -> None:
    """Serve the page alone, for an API that runs elsewhere."""
    if not api.startswith(("http://", "https://")):
        raise UserError(f"the API's address, {api!r}, must begin with http:// or https://")
    from fastapi import FastAPI

    from evolvenav.listener import Listener
    from evolvenav_frontend.page import mount_page

    listener = Listener(host, port)
    listener.run(mount_page(FastAPI(openapi_url=None), api))
