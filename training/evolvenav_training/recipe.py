"""A recipe: every setting of a training run. The defaults are those of the paper's first stage."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from evolvenav_model.config import AgentConfig, Settings
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import first_problem, read_text

RECIPES = Path(__file__).parent / "recipes"
Share = Annotated[float, Field(ge=0, le=1)]


class Mix(Settings):
    """How often each source of episodes is drawn."""

    r2r: NonNegativeFloat = 1.0
    written: NonNegativeFloat = 0.0  # template instructions, in R2R's training buildings
    houses: NonNegativeFloat = 0.0  # template instructions, in generated houses
    request_share: Share = 0.45  # of those, which name a room or a thing and no route

    @model_validator(mode="after")
    def has_a_source(self) -> Self:
        if not (self.r2r or self.written or self.houses):
            raise ValueError("at least one source needs a weight above 0")
        return self


class LateMix(Mix):
    after_share: Share  # of the run


class Optimizer(Settings):
    learning_rate: PositiveFloat = 3e-5
    new_layer_factor: PositiveFloat = 1.0  # for the scene encoder and the head
    weight_decay: NonNegativeFloat = 0.01
    warmup_iterations: NonNegativeInt = 0
    decay_share: Share = 0.0  # of the run, at its end, over which the rate falls linearly to 0
    clip_norm: PositiveFloat = 40.0


class Dagger(Settings):
    share: Share = 0.5  # of batches
    after_share: Share = 0.0  # of the run, which is imitation alone


class Reasoning(Settings):
    weight: NonNegativeFloat = 1.0
    step_share: Share = 0.5
    self_enriched_share: Share = 0.0  # of those steps: where the agent is right, its own text is the label


class Reflection(Settings):
    weight: NonNegativeFloat = 0.2
    step_share: Share = 0.0


class Lora(Settings):
    rank: PositiveInt = 128
    alpha: PositiveInt = 256
    dropout: Share = 0.05


class Recipe(Settings):
    out: Path
    agent: AgentConfig | None = None  # a new agent…
    init: Path | None = None  # …or a checkpoint to go on from
    data: Path | None = None
    mix: Mix = Mix()
    late_mix: LateMix | None = None
    houses: PositiveInt = 300
    held_out_buildings: NonNegativeInt = 0
    seed: int = Field(0, ge=0, lt=2**31)
    iterations: PositiveInt = 60_000
    batch_episodes: PositiveInt = 1
    accumulate: PositiveInt = 8
    max_steps: PositiveInt = 15
    precision: Literal["bfloat16", "float32"] = "bfloat16"
    optimizer: Optimizer = Optimizer()
    dagger: Dagger = Dagger()
    reasoning: Reasoning = Reasoning()
    reflection: Reflection = Reflection()
    lora: Lora | None = None
    save_every: PositiveInt = 200
    validate_every: PositiveInt = 2000

    @model_validator(mode="after")
    def has_what_it_needs(self) -> Self:
        if (self.agent is None) == (self.init is None):
            raise ValueError("give either agent, for a new one, or init, a checkpoint to go on from")
        if self.data is None and any(mix.r2r or mix.written for mix in self.mixes):
            raise ValueError("it trains on R2R, so it needs data=DIR")
        return self

    @property
    def mixes(self) -> list[Mix]:
        return [self.mix, self.late_mix] if self.late_mix else [self.mix]

    def mix_at(self, iteration: int) -> Mix:
        late = self.late_mix
        return late if late and iteration >= late.after_share * self.iterations else self.mix


def _parse(text: str, source: object) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise UserError(f"{source} is malformed: {' '.join(str(error).split())}") from None


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """`name` is a shipped recipe or a YAML file, and an override is `dotted.key=value`."""
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = shipped.get(name, Path(name))
    if not path.is_file():
        raise NotFoundError(f"there is no recipe {name!r}: give a YAML file, or one of {', '.join(shipped)}")
    values = _parse(read_text(path), path)
    if not isinstance(values, dict):
        raise UserError(f"{path} is malformed: a recipe is a mapping of settings")
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals:
            raise UserError(f"the override {override!r} is not of the form key=value")
        *parents, last = key.split(".")
        section = values
        for parent in parents:
            if not isinstance(section.get(parent), dict):
                section[parent] = {}
            section = section[parent]
        section[last] = _parse(value, override)
    try:
        return Recipe.model_validate(values)
    except ValidationError as error:
        raise UserError(f"recipe {name}: {first_problem(error.errors())}") from None
