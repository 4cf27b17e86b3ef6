"""Turns a file that EvolveNav's or NaviLLM's code saved into a checkpoint."""

import re
from collections.abc import Mapping
from pathlib import Path
from pickle import UnpicklingError

import torch
from torch import Tensor

from evolvenav_model.checkpoints.checkpoint import Manifest, new_agent, own_weights, write_checkpoint
from evolvenav_model.config import AgentConfig
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.navillm.their_code import Origin, read_wording
from evolvenav_model.navillm.wording import Wording
from evolvenav_model.prompting.tokenizer import SentencePieceTokenizer
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import scratch_folder
from evolvenav_world.views.features import EVA

LORA_ALPHA = 256
PREFIXES = {
    "lang_model.": "llm.",
    "img_embeddings.img_linear.": "scene.panorama.features.0.",
    "img_embeddings.img_layer_norm.": "scene.panorama.features.1.",
    "img_embeddings.loc_linear.": "scene.panorama.angles.0.",
    "img_embeddings.loc_layer_norm.": "scene.panorama.angles.1.",
    "img_embeddings.nav_type_embedding.": "scene.panorama.navigable.",
    "img_embeddings.layer_norm.": "scene.panorama.norm.",
    "img_embeddings.pano_encoder.": "scene.panorama.transformer.",
    "img_embeddings.mapper.": "scene.panorama.to_llm.",
    "gmap_pos_embeddings.": "scene.on_map.",
    "gmap_step_embeddings.weight": "scene.unvisited",
    "vp_pos_embeddings.": "scene.local.",
    "token_type_embeddings.": "scene.reach.",
    "out_head.0.": "head.slots.",
}
USED_ROWS: dict[str, int | slice] = {
    "scene.unvisited": 0,
    "scene.reach.weight": slice(2),
    "scene.panorama.navigable.weight": slice(2),
}
EMBEDDINGS, OUTPUTS = "llm.model.embed_tokens.weight", "llm.lm_head.weight"
ADDED_TOKENS = (5, 6)  # <cand>, <hist>, <obj>, <cls_1>, <cls_2>, and <PAD> if the tokenizer had none
PLACEHOLDER_ROWS = [1, 0, 3]  # among those
_UNUSED = re.compile(r"^(img_embeddings\.obj_|obj_pos_embeddings\.|og_head\.)|\.rotary_emb\.inv_freq$")
_WRAPPERS = re.compile(r"^module\.|(?<=lang_model\.)base_model\.model\.|base_layer\.")
_LORA = re.compile(r"(.*)\.lora_([AB])\.default\.weight")


def convert(
    file: Path, code: Path, out: Path, backbone: str, origin: Origin | None = None, lora_alpha: int = LORA_ALPHA
) -> Origin:
    """Writes the checkpoint, and returns whose model it is. NaviLLM's is known by its layers for objects."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder: choose another --out")
    state = read_state(file)
    origin = origin or ("navillm" if any(key.startswith("img_embeddings.obj_") for key in state) else "evolvenav")
    config, tensors = converted(state, backbone, read_wording(code, origin), lora_alpha)
    config = config.model_copy(update={"reasons": origin == "evolvenav"})
    out.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(out.resolve().parent, ".evolvenav-convert-") as scratch:
        write_checkpoint(scratch / "whole", Manifest(agent=config, recipes=[], lexicon={}), tensors)
        (scratch / "whole").replace(out.resolve())
    return origin


def read_state(file: Path) -> dict[str, Tensor]:
    """The file is mapped, so an optimizer's state is never read. Nothing but tensors and plain values is unpickled."""
    if not file.is_file():
        raise NotFoundError(f"{file} is not a file: give the .pt file that holds model_state_dict")
    try:
        saved = torch.load(file, "cpu", weights_only=True, mmap=True)
    except UnpicklingError:
        raise UserError(f"{file} holds more than tensors and plain values, so it is not safe to load") from None
    except (RuntimeError, OSError, EOFError):
        raise UserError(f"{file} is not a whole file of torch.save: check that its download has finished") from None
    state = saved.get("model_state_dict") if isinstance(saved, dict) else None
    if not isinstance(state, dict) or not all(isinstance(tensor, Tensor) for tensor in state.values()):
        raise UserError(f"{file} has no model_state_dict, so it is no checkpoint of EvolveNav's or NaviLLM's code")
    return {_WRAPPERS.sub("", key): tensor for key, tensor in state.items()}


def converted(
    state: Mapping[str, Tensor], backbone: str, wording: Wording, lora_alpha: int = LORA_ALPHA
) -> tuple[AgentConfig, dict[str, Tensor]]:
    """Weights keep their precision. Of the backbone, only the settings and the tokenizer are used."""
    tensors = {our_name(key): each for key, each in _merged(state, lora_alpha).items() if not _UNUSED.search(key)}
    if missing := {EMBEDDINGS, OUTPUTS, "scene.panorama.norm.weight", *USED_ROWS} - tensors.keys():
        raise UserError(f"the file lacks the weights for {min(missing)}: a folder of LoRA adapters is not enough")
    agent = new_agent(_config(tensors, backbone, wording), {}, torch.device("meta"))
    if not isinstance(agent.tokenizer, SentencePieceTokenizer):
        raise UserError(f"{backbone} has no tokenizer.model: give the --backbone that the model was trained from")
    tensors |= {name: tensors[name][rows] for name, rows in USED_ROWS.items()} | _without_added_tokens(tensors, agent)
    wanted = {(name, weight.shape) for name, weight in own_weights(agent).items()}
    if misfits := wanted ^ {(name, tensor.shape) for name, tensor in tensors.items()}:
        raise UserError(f"the file does not fit {backbone}: {min(misfits)[0]} is missing, extra or misshapen")
    return agent.config, tensors


def our_name(key: str) -> str:
    for theirs, ours in PREFIXES.items():
        if key.startswith(theirs):
            return ours + key.removeprefix(theirs)
    raise UserError(f"the file holds {key}, for which the paper's network has no place")


def _merged(state: Mapping[str, Tensor], alpha: int) -> dict[str, Tensor]:
    weights = {key: tensor for key, tensor in state.items() if not _LORA.fullmatch(key)}
    for layer in {match[1] for key in state if (match := _LORA.fullmatch(key))}:
        keys = [f"{layer}.{part}weight" for part in ("", "lora_A.default.", "lora_B.default.")]
        if missing := set(keys) - state.keys():
            raise UserError(f"the file lacks {min(missing)}")
        base, down, up = (state[key] for key in keys)
        weights[keys[0]] = base.float().addmm(up.float(), down.float(), alpha=alpha / len(down)).to(base.dtype)
    return weights


def _config(tensors: Mapping[str, Tensor], backbone: str, wording: Wording) -> AgentConfig:
    return AgentConfig(
        backbone=str(Path(backbone).resolve()) if Path(backbone).is_dir() else backbone,
        pretrained=False,
        dtype="float32" if tensors[EMBEDDINGS].dtype == torch.float32 else "bfloat16",
        perception=EVA,
        scene_layers=sum(name.endswith(".linear1.weight") for name in tensors),
        scene_width=len(tensors["scene.panorama.norm.weight"]),
        navillm=wording,
    )


def _without_added_tokens(tensors: Mapping[str, Tensor], agent: Navigator) -> dict[str, Tensor]:
    """Here the placeholders belong to the scene encoder, so no text can be mistaken for one."""
    size, embeddings = agent.llm.config.vocab_size, tensors[EMBEDDINGS]
    if len(embeddings) - size not in ADDED_TOKENS:
        raise UserError(f"the file has {len(embeddings):,} tokens, which does not fit the backbone's {size:,}")
    return {
        EMBEDDINGS: embeddings[:size],
        OUTPUTS: tensors[OUTPUTS][:size],
        "scene.placeholders": embeddings[size:][PLACEHOLDER_ROWS],
    }
