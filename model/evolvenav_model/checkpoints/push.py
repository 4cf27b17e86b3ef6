"""Uploads a checkpoint to the Hugging Face Hub."""

import logging
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi
from huggingface_hub.errors import HFValidationError, HTTPError

from evolvenav_model.checkpoints.checkpoint import read_manifest
from evolvenav_model.checkpoints.locate import CARD, MANIFEST, WEIGHTS, CheckpointName, checkpoint_folder
from evolvenav_model.checkpoints.model_card import model_card
from evolvenav_world.errors import NotFoundError, UserError

logger = logging.getLogger(__name__)


def push_checkpoint(name: CheckpointName, repository: str, private: bool = True) -> str:
    """Commits the manifest, weights and model card, and no other file. Returns `owner/name@commit`.

    `private` applies only if the repository is new. A checkpoint without a model card is given one.
    """
    folder = checkpoint_folder(name, (MANIFEST, WEIGHTS, CARD))
    manifest = read_manifest(folder)
    if not (folder / WEIGHTS).is_file():
        raise NotFoundError(f"{folder / WEIGHTS} is missing")
    if Path(manifest.agent.backbone).is_dir():
        logger.warning("Its backbone is the folder %s, which is not uploaded.", manifest.agent.backbone)
    card = folder / CARD if (folder / CARD).is_file() else model_card(manifest.agent, manifest.recipes).encode()
    files = [CommitOperationAdd(each, folder / each) for each in (MANIFEST, WEIGHTS)]
    files.append(CommitOperationAdd(CARD, card))
    api = HfApi()
    try:
        repository = api.create_repo(repository, private=private, exist_ok=True).repo_id
        commit = api.create_commit(repository, files, commit_message="Upload an evolvenav checkpoint")
    except (OSError, HTTPError, HFValidationError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"{repository} cannot be pushed (it needs `hf auth login`, or HF_TOKEN): {reason}") from None
    return f"{repository}@{commit.oid}"
