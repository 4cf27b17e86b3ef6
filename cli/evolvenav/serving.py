"""`evolvenav serve` and `evolvenav ui`."""

import gc
from pathlib import Path
from typing import Annotated

from typer import Option

from evolvenav.options import Checkpoint, PolicyOption
from evolvenav.signals import unwinding_on_sigterm
from evolvenav.tuning import yield_idle_cores
from evolvenav_world.errors import UserError
from evolvenav_world.progress import console

Host = Annotated[str, Option(help="Any address but loopback needs a key or --public.")]
Port = Annotated[int, Option(min=0, max=65535, help="0 takes any free one.")]
KeyFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Holds the key, and is made if it is missing. Or set EVOLVENAV_API_KEY."),
]
Public = Annotated[
    bool, Option("--public", help="Let anyone run the agent, but not upload, delete, or list others' runs.")
]
Names = Annotated[list[str] | None, Option(metavar="NAME", help="Answer only to localhost and the names given.")]
Root = Annotated[
    Path | None,
    Option(metavar="DIR", envvar="EVOLVENAV_DATA", help="A data root, with benchmarks or buildings of your own."),
]
Database = Annotated[
    str | None, Option(metavar="URL", envvar="EVOLVENAV_DATABASE", help="By default, SQLite in your data folder.")
]


@unwinding_on_sigterm()
def serve(
    checkpoint: Checkpoint = None,
    policy: PolicyOption = None,
    data: Root = None,
    host: Host = "127.0.0.1",
    port: Port = 8000,
    database: Database = None,
    key_file: KeyFile = None,
    public: Public = False,
    allow_host: Names = None,
    cache_mib: Annotated[int, Option(min=0, help="The room for KV caches between steps.")] = 256,
    visitor_mib: Annotated[int, Option(min=0, help="With --public, how much all visitors may store together.")] = 1024,
    page: Annotated[bool, Option(help="Without it, the API alone.")] = True,
) -> None:
    """Serve the page at /, and the API beside it."""
    from evolvenav.listener import Listener, read_key
    from evolvenav.policies import load_driver, load_tutor, policy_digest
    from evolvenav_backend.app import create_app
    from evolvenav_backend.db.database import checkpointing, open_database
    from evolvenav_backend.db.runs import RunStore
    from evolvenav_backend.engine.scheduler import Scheduler
    from evolvenav_backend.live_world import LiveWorld
    from evolvenav_model.checkpoints.locate import CheckpointId, checkpoint_name, identify_checkpoint

    yield_idle_cores()
    world, listener = LiveWorld(data), Listener(host, port, read_key(key_file), public, allow_host or [])
    own = None if policy is None else load_driver(policy, checkpoint)  # a checkpoint loads once the server answers
    engine, scheduler = open_database(database), Scheduler(own.name if own else checkpoint_name(checkpoint))
    app = create_app(world, engine, scheduler)
    if page:
        from evolvenav_frontend.page import mount_page

        mount_page(app, listener.url)

    def load() -> None:
        with console.status("Loading the agent…"):
            from evolvenav_backend.engine.worker import ModelWorker

            digest = policy_digest(policy) if policy else identify_checkpoint(checkpoint).digest
            driver = own or load_driver(None, checkpoint)
            driver.warm_up()
            tutor = None if own else load_tutor(driver)
        gc.collect()
        gc.freeze()  # a collection that went through the libraries' objects would stop the server for 0.3 s
        agent = CheckpointId(scheduler.checkpoint, digest)
        scheduler.start(ModelWorker(driver, world, RunStore(engine), agent, cache_mib << 20, visitor_mib << 20, tutor))

    with checkpointing(engine):
        try:
            listener.run(app, load)
        finally:
            scheduler.stop()


def ui(
    api: Annotated[str, Option(metavar="URL", help="Where `evolvenav serve` listens.")],
    host: Host = "127.0.0.1",
    port: Port = 7860,
    key_file: KeyFile = None,
    public: Public = False,
    allow_host: Names = None,
) -> None:
    """Serve the page alone, for an API that runs elsewhere. If that has a key, give the page the same one."""
    if not api.startswith(("http://", "https://")):
        raise UserError(f"the API's address, {api!r}, must begin with http:// or https://")
    from fastapi import FastAPI

    from evolvenav.listener import Listener, read_key
    from evolvenav_frontend.page import mount_page

    listener = Listener(host, port, read_key(key_file), public, allow_host or [])
    listener.run(mount_page(FastAPI(openapi_url=None), api))
