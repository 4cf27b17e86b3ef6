"""Uploads. A file is a request's whole body, and the guard has checked its size."""

import asyncio
from contextlib import ExitStack
from pathlib import Path
from tempfile import gettempdir
from typing import Annotated

from anyio import open_file
from fastapi import Query, Request

from evolvenav_backend.problems import StalledError
from evolvenav_backend.schemas.common import LIMITS, Text
from evolvenav_world.errors import NotFoundError, StorageError, UserError
from evolvenav_world.files import scratch_folder

FileName = Annotated[Text, Query(min_length=1, max_length=200, description="What to call the file.")]
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"required": True, "content": _BYTES}}  # for OpenAPI


async def receive(request: Request, suffix: str, stack: ExitStack) -> Path:
    """The body as a scratch file, which goes when `stack` is closed."""
    chunks = request.stream()
    try:
        path = stack.enter_context(scratch_folder(Path(gettempdir()), "evolvenav-upload-")) / f"upload{suffix}"
        async with await open_file(path, "wb") as file:
            while chunk := await asyncio.wait_for(anext(chunks), LIMITS.stalled_seconds):
                await file.write(chunk)
    except TimeoutError:
        raise StalledError(f"the upload has sent nothing for {LIMITS.stalled_seconds:g} s") from None
    except OSError as error:
        raise StorageError(f"the server cannot store the upload: {error.strerror}") from None
    return path


def renamed(error: UserError, path: Path, name: str) -> UserError:
    """The same error, with the file called as its sender knows it."""
    message = str(error).replace(str(path), name)
    kind = UserError if isinstance(error, NotFoundError) else type(error)  # a file that it lacks is no 404
    return kind(message if name in message else f"{name}: {message}")
