"""Resolves a checkpoint's name to a folder: a shipped name, a local folder, or a Hugging Face repository."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import snapshot_download
from huggingface_hub.errors import HFValidationError, HTTPError

from evolvenav_world.errors import NotFoundError
from evolvenav_world.files import expand_home, read_json

CheckpointName = str | os.PathLike[str] | None  # None is the shipped agent, and a path object is always a folder
SHIPPED_NAME = "lite"
SHIPPED = Path(__file__).parent.parent / SHIPPED_NAME
MANIFEST, WEIGHTS, CARD = "agent.json", "weights.safetensors", "README.md"
REPOSITORY = re.compile(r"(?P<id>\w[\w.-]*/\w[\w.-]*)(@(?P<revision>\S+))?", re.ASCII)


def _is_shipped(name: CheckpointName) -> bool:
    return name is None or (name == SHIPPED_NAME and not Path(SHIPPED_NAME, MANIFEST).exists())


def _repository(name: CheckpointName) -> re.Match[str] | None:
    return REPOSITORY.fullmatch(name) if isinstance(name, str) and not Path(name).exists() else None


def checkpoint_folder(name: CheckpointName = None, files: Sequence[str] = (MANIFEST, WEIGHTS)) -> Path:
    """A local checkpoint wins over a name. Of `owner/name[@revision]`, only `files` are downloaded."""
    if name is None or _is_shipped(name):
        return SHIPPED
    if repository := _repository(name):
        try:
            return Path(snapshot_download(repository["id"], revision=repository["revision"], allow_patterns=[*files]))
        except (OSError, HTTPError, HFValidationError) as error:
            reason = str(error).strip().partition("\n")[0]
            raise NotFoundError(f"{name} is no folder, and cannot be had from Hugging Face: {reason}") from None
    folder = Path(expand_home(name))
    if not folder.is_dir():
        choices = f"{SHIPPED_NAME}, a folder that holds {MANIFEST}, or a Hugging Face repository as OWNER/NAME"
        raise NotFoundError(f"there is no checkpoint {name}: give {choices}")
    return folder


def checkpoint_name(name: CheckpointName = None) -> str:
    """A short name for display, such as `lite`, `owner/name` or `finetune/best`. It need not be unique."""
    if name is None or _is_shipped(name):
        return SHIPPED_NAME
    if _repository(name):
        return str(name)
    folder = Path(expand_home(name)).resolve()
    return f"{folder.parent.name}/{folder.name}" if folder.name in ("checkpoint", "best") else folder.name


class CheckpointId(NamedTuple):
    name: str
    digest: str  # SHA-256 in hex. Two checkpoints are the same agent if their digests are equal

    def __str__(self) -> str:
        return f"{self.name} ({self.digest[:8]})"


def identify_checkpoint(name: CheckpointName = None) -> CheckpointId:
    """Hashes the weights, settings and lexicon. The location, model card and training history do not count."""
    folder = checkpoint_folder(name)
    manifest = read_json(folder / MANIFEST, dict[str, Any])
    settings = {key: value for key, value in manifest.items() if key not in ("format", "recipes")}
    try:
        with (folder / WEIGHTS).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError as error:
        raise NotFoundError(f"{folder / WEIGHTS} cannot be read: {error.strerror}") from None
    digest.update(json.dumps(settings).encode())  # not sorted: the lexicon's order is part of the model
    return CheckpointId(checkpoint_name(name), digest.hexdigest())
