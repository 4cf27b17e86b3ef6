"""A checkpoint's README.md, in Hugging Face's model card format: what the agent is, its data, and their terms."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCardData

from evolvenav_model.config import AgentConfig

MATTERPORT_TERMS_URL = "https://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf"
MATTERPORT_TERMS = f"Matterport3D, whose [Terms of Use]({MATTERPORT_TERMS_URL}) allow non-commercial research only"
MATTERPORT_SOURCES = {
    "r2r": "R2R (Anderson et al. 2018)",
    "cvdn": "CVDN (Thomason et al. 2019)",
    "reverie": "REVERIE (Qi et al. 2020)",
    "written": "model-written templates in Matterport3D",
    "spoken": "the agent's own instructions in Matterport3D",
    "dialogs": "made-up dialogs in Matterport3D",
}
HOUSE_SOURCES = {
    "houses": "model-written templates in generated houses",
    "searches": "model-written requests and follow-ups in generated houses",
}
SOURCES = MATTERPORT_SOURCES | HOUSE_SOURCES | {"own": "the trainer's own episodes"}
CARD_TEMPLATE = """\
---
{metadata}
---

# An evolvenav agent

A vision-and-language navigation agent, trained with evolvenav, an open implementation of
[EvolveNav](https://arxiv.org/abs/2506.01551). It follows a written instruction through a building's panoramas.

```python
import evolvenav

agent = evolvenav.Agent.from_pretrained("FOLDER or OWNER/NAME")
```

| Backbone | Revision | Layers | Perception |
|---|---|---|---|
| {config.backbone} | {revision} | {layers} | {config.perception} |

## Training

{stages}

`agent.json` holds every setting.

## Terms

{terms}
"""


def _sources(recipe: Mapping[str, Any]) -> list[str]:
    """The keys of a recipe's mixes that have weight. Keys that end in `_share` are not sources."""
    mixes = (recipe.get("mix") or {}, recipe.get("late_mix") or {})
    used = (key for mix in mixes for key, weight in mix.items() if weight and not key.endswith("_share"))
    return list(dict.fromkeys(used))


def _stage(number: int, recipe: Mapping[str, Any]) -> str:
    data = "; ".join(SOURCES.get(source, source) for source in _sources(recipe)) or "data that is not recorded"
    method = " of LoRA" if recipe.get("lora") else ""
    return f"{number}. {recipe.get('iterations', 'Some')} iterations{method}, on: {data}."


def model_card(config: AgentConfig, recipes: Sequence[Mapping[str, Any]]) -> str:
    """The terms cover every stage in `recipes`, so a fine-tuned agent inherits those of the one it began from."""
    sources = {source for recipe in recipes for source in _sources(recipe)}
    metadata = ModelCardData(library_name="evolvenav", tags=["vision-and-language-navigation"], language="en")
    if not Path(config.backbone).is_dir():
        metadata.base_model = config.backbone
    terms = []
    if sources & MATTERPORT_SOURCES.keys():
        metadata.license, metadata.license_name = "other", "matterport3d-terms-of-use"
        metadata.license_link = MATTERPORT_TERMS_URL
        terms.append(f"**These weights derive from {MATTERPORT_TERMS}.**")
    if not sources or sources - {*MATTERPORT_SOURCES, *HOUSE_SOURCES}:
        terms.append(
            "It was trained on data whose terms are not recorded here, and those apply. "
            f"They may include those of {MATTERPORT_TERMS}."
        )
    terms.append("The backbone's licence applies. evolvenav's MIT licence covers its code, and not these weights.")
    stages = [_stage(number, recipe) for number, recipe in enumerate(recipes, 1)]
    return CARD_TEMPLATE.format(
        metadata=metadata.to_yaml(),
        config=config,
        revision=config.backbone_revision or "not recorded",
        layers=config.layers or "all",
        stages="\n".join(stages) or "Not recorded.",
        terms="\n\n".join(terms),
    )
