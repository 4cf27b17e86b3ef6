"""The weights and optimizer state that a run resumes from, in a form that does not depend on the number of ranks."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from pickle import UnpicklingError
from warnings import catch_warnings, filterwarnings

import torch
import torch.distributed.checkpoint as dcp
from safetensors import SafetensorError, safe_open
from torch import Tensor
from torch.distributed.checkpoint.api import CheckpointException
from torch.distributed.tensor import DTensor, distribute_tensor
from torch.optim import Optimizer

from evolvenav_training.distributed.ranks import from_all, rank
from evolvenav_world.errors import StorageError, UserError

Weights = Mapping[str, Tensor]  # a moment of the optimizer is saved under its weight's name, a colon and its own
INDEX = ".metadata"  # which PyTorch writes last


class Saves:
    """A save is a folder `save-N` of `torch.distributed.checkpoint`. Every rank must load and save together.

    Release 0.1.0 wrote `state.safetensors` instead and, with `shard`, a file for each rank in `shards-N`.
    """

    def __init__(self, out: Path):
        self._out, self._old_state = out, out / "state.safetensors"
        self.done = max((int(index.parent.name[5:]) for index in out.glob(f"save-*[0-9]/{INDEX}")), default=0)
        self.old_ranks = 1
        if not self.done and self._old_state.exists():
            with _reading(self._old_state), safe_open(self._old_state, "pt") as file:
                counts = {key: int(file.get_tensor(key)) for key in {"iterations", "ranks"} & {*file.keys()}}
            self.done, self.old_ranks = counts.get("iterations", 0), counts.get("ranks", 1)

    @property
    def _folder(self) -> Path:
        return self._out / f"save-{self.done}"

    @property
    def _is_old(self) -> bool:
        return not (self._folder / INDEX).exists()

    def load(self, weights: Weights, optimizer: Optimizer) -> None:
        if self.done and self._is_old:
            self._load_old(weights, optimizer)
        elif self.done:
            with _reading(self._folder), _in_any_number_of_processes():
                reader = dcp.FileSystemReader(self._folder)
                keys = {*reader.read_metadata().state_dict_metadata, *weights}
                dcp.load({key: _place(key, weights, optimizer) for key in sorted(keys)}, storage_reader=reader)

    def _load_old(self, weights: Weights, optimizer: Optimizer) -> None:
        shards = self._out / f"shards-{self.done}"
        paths = [shards / f"{each}.safetensors" for each in range(self.old_ranks)] if shards.is_dir() else []
        with _reading(shards if paths else self._old_state), ExitStack() as stack:
            files = [stack.enter_context(safe_open(path, "pt")) for path in paths or [self._old_state]]
            for key in sorted({*files[0].keys(), *weights} - {"iterations", "ranks"}):
                place, parts = _place(key, weights, optimizer), [file.get_tensor(key) for file in files]
                tensor = torch.cat(parts) if place.dim() else parts[0]
                if isinstance(place, DTensor):
                    tensor = distribute_tensor(tensor, place.device_mesh, place.placements, src_data_rank=None)
                place.copy_(tensor)

    def save(self, done: int, weights: Weights, optimizer: Optimizer) -> None:
        """The last save is removed only once this one is whole."""
        state = {name: weight.detach() for name, weight in weights.items()}
        for name, weight in weights.items():
            state |= {f"{name}:{moment}": each for moment, each in optimizer.state.get(weight, {}).items()}
        folder = self._out / f"save-{done}"
        try:
            with _in_any_number_of_processes():
                # The writer keeps all of a file's tensors in host memory, so each gets a file of its own.
                dcp.save(state, storage_writer=dcp.FileSystemWriter(folder, single_file_per_rank=False))
            self.done = done
        except CheckpointException as error:
            kept = f"the run goes on from iteration {self.done} once there is room"
            raise StorageError(f"{folder} cannot be written ({_cause(error)}): {kept}") from None
        finally:
            self.remove_others()
        from_all(None)

    def remove_others(self) -> None:
        """Earlier saves, and those that were cut short."""
        if rank() != 0:
            return
        if not self._is_old:
            self._old_state.unlink(missing_ok=True)
        kept = self._out / f"shards-{self.done}" if self._is_old else self._folder
        for folder in {*self._out.glob("save-*[0-9]"), *self._out.glob("shards-*[0-9]")} - {kept}:
            shutil.rmtree(folder)


def _place(key: str, weights: Weights, optimizer: Optimizer) -> Tensor:
    """The tensor that a key is loaded into. An optimizer has no moments before its first step, so they are made."""
    name, _, moment = key.partition(":")
    weight = weights[name]
    if not moment:
        return weight.detach()
    blank = torch.zeros((), device=weight.device) if moment == "step" else torch.zeros_like(weight)
    optimizer.state[weight][moment] = blank
    return blank


def _cause(error: BaseException) -> str:
    if isinstance(error, CheckpointException):
        error, _ = next(iter(error.failures.values()))
    error = error.__context__ if isinstance(error.__context__, OSError) else error  # torch.save wraps a failed write
    return getattr(error, "strerror", None) or str(error).partition("\n")[0]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (CheckpointException, SafetensorError, UnpicklingError, EOFError, OSError, KeyError) as error:
        raise UserError(f"{path} is damaged, or is of another model: {_cause(error)}") from None


@contextmanager
def _in_any_number_of_processes() -> Iterator[None]:
    with catch_warnings():
        filterwarnings("ignore", "torch.distributed is disabled")
        yield
