"""Uploads. A file is a request's whole body, and the guard has checked its size."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from anyio import open_file
from fastapi import Query, Request

from evolvenav_backend.schemas.common import Text
from evolvenav_world.errors import ConflictError, UserError

FileName = Annotated[Text, Query(min_length=1, max_length=200, description="What to call the file.")]
_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
FILE_BODY = {"requestBody": {"required": True, "content": _BYTES}}  # for OpenAPI


@asynccontextmanager
async def received(request: Request, suffix: str) -> AsyncIterator[Path]:
    """The body as a scratch file."""
    with TemporaryDirectory(prefix="evolvenav-upload-") as folder:
        path = Path(folder, f"upload{suffix}")
        async with await open_file(path, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        yield path


def renamed(error: UserError, path: Path, name: str) -> UserError:
    """The same error, with the file called as its sender knows it."""
    message = str(error).replace(str(path), name)
    kind = ConflictError if isinstance(error, ConflictError) else UserError  # a file that it lacks is no 404
    return kind(message if name in message else f"{name}: {message}")
