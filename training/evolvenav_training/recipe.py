"""A recipe: every setting of a training run. An iteration is one update."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

import yaml
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    model_validator,
)

from evolvenav_model.config import AgentConfig, Settings
from evolvenav_model.modeling.backbone import fast_precision
from evolvenav_training.data.examples import SourceName
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import expand_home, first_problem, read_text

RECIPES = Path(__file__).parent / "recipes"
NO_IMAGES = "mirrored buildings and generated houses have no images, so they need perception=words"
Share = Annotated[float, Field(ge=0, le=1)]
NameOrPath = Annotated[str, BeforeValidator(lambda value: os.fspath(value) if isinstance(value, Path) else value)]


class Mix(Settings):
    """How often each source of episodes is drawn."""

    r2r: NonNegativeFloat = 1.0
    cvdn: NonNegativeFloat = 0.0
    reverie: NonNegativeFloat = 0.0
    searches: NonNegativeFloat = 0.0  # free requests and follow-ups, in generated houses with simulated matches
    own: NonNegativeFloat = 0.0  # the file `episodes`, or else the buildings' split `own_split`
    written: NonNegativeFloat = 0.0  # template instructions, in R2R's training buildings
    spoken: NonNegativeFloat = 0.0  # the agent's own instructions, in those buildings
    dialogs: NonNegativeFloat = 0.0  # made up, in those buildings, around R2R's instructions or the templates
    houses: NonNegativeFloat = 0.0  # template instructions, in generated houses
    request_share: Share = 0.45  # of those, which name a room or a thing and no route
    hopeless_share: Share = 0.0  # of those, whose goal is absent or whose text is no instruction
    route_share: Share = 0.17  # of the searches

    @property
    def weights(self) -> dict[SourceName, float]:
        return {source: getattr(self, source) for source in get_args(SourceName)}

    @model_validator(mode="after")
    def has_a_source(self) -> Self:
        if not any(self.weights.values()):
            raise ValueError("at least one source needs a weight above 0")
        return self


class LateMix(Mix):
    after_share: Share  # of the run


class Optimizer(Settings):
    learning_rate: PositiveFloat = 3e-5
    new_layer_factor: PositiveFloat = 1.0  # for the scene encoder and the head
    search_factor: PositiveFloat = 1.0  # for the layers that read phrase matches, and the arrival head
    weight_decay: NonNegativeFloat = 0.01
    warmup_iterations: NonNegativeInt = 0
    decay_share: Share = 0.0  # of the run, at its end, over which the rate falls linearly to 0
    clip_norm: PositiveFloat = 40.0


class Dagger(Settings):
    share: Share = 0.5  # of episodes
    after_share: Share = 0.0  # of the run, which is imitation alone
    blind: bool = False  # the expert only labels: it neither steers a sampled walk nor ends it


class ReasoningConfig(Settings):
    weight: NonNegativeFloat = 1.0
    step_share: Share = 0.5
    self_enriched_share: Share = 0.0  # of those steps: where the agent is right, its own text is the label
    doubt_share: Share = 0.0  # of the steps at which it would stop: taught to say whether that is the goal
    label: Literal["both", "direction", "landmarks", "instruction_landmark", "free_form"] = "both"
    labels_file: Path | None = None

    @model_validator(mode="after")
    def has_its_labels(self) -> Self:
        if (self.label == "free_form") != (self.labels_file is not None):
            raise ValueError("label=free_form and labels_file=FILE go together")
        return self


class ReflectionConfig(Settings):
    weight: NonNegativeFloat = 0.2
    step_share: Share = 0.0


class Auxiliary(Settings):
    """Weights of the tasks on R2R's reference paths."""

    summary: NonNegativeFloat = 0.0  # give the instruction back from the route
    question: NonNegativeFloat = 0.0  # say where a candidate leads, in FGR2R's words


class Lora(Settings):
    rank: PositiveInt = 128
    alpha: PositiveInt = 256
    dropout: Share = 0.05


class Recipe(Settings):
    out: Path
    agent: AgentConfig | None = None  # the settings of a new agent
    init: NameOrPath | None = None  # or a checkpoint to start from: a shipped name, a folder or a repository
    changes: dict[str, Any] = Field(default_factory=dict)  # to the settings of `init`. Weights that these add start new
    data: Path | None = None
    episodes: Path | None = None  # a file of your own episodes, for mix.own
    own_split: str = "own"
    mix: Mix = Mix()
    late_mix: LateMix | None = None
    cvdn_split: Literal["train", "val_seen"] = "train"
    dialog_moves: PositiveInt | None = None  # the expert follows a dialog this far, and no further
    houses: PositiveInt = 300
    mirror: bool = False
    typo_share: Share = 0.0  # of template instructions
    held_out_buildings: NonNegativeInt = 0
    validation_split: str | None = None  # in place of held-out buildings
    seed: int = Field(0, ge=0, lt=2**31)
    iterations: PositiveInt = 60_000
    batch_episodes: PositiveInt = 1
    accumulate: PositiveInt = 8
    max_steps: PositiveInt = 15
    house_steps: PositiveInt = 15
    heaviest_steps: PositiveInt | None = None  # a longer walk weighs as much as one of this many steps
    workers: NonNegativeInt = 0
    worker_iterations: PositiveInt = 4  # in one job of a worker
    shard: bool = False
    activation_checkpointing: bool = False
    storage: Literal["float16", "int8"] = "float16"
    stop_bias: float | None = None  # for the checkpoint, by default that of `init`. Training runs without it
    precision: Literal["bfloat16", "float32"] = Field(default_factory=fast_precision)
    optimizer: Optimizer = Optimizer()
    dagger: Dagger = Dagger()
    reasoning: ReasoningConfig = ReasoningConfig()
    reflection: ReflectionConfig = ReflectionConfig()
    auxiliary: Auxiliary = Auxiliary()
    progress_weight: NonNegativeFloat = 0.0
    arrival_weight: NonNegativeFloat = 1.0  # of a searching agent's confidence
    lora: Lora | None = None
    branch_replays: PositiveInt | None = None  # trains the match branch alone, on each batch so many times on average
    save_every: PositiveInt = 200
    validate_every: PositiveInt = 2000

    @model_validator(mode="after")
    def has_what_it_needs(self) -> Self:
        if (self.agent is None) == (self.init is None):
            raise ValueError("give either agent, for a new one, or init, a checkpoint to go on from")
        if self.data is None and self.uses("r2r", "cvdn", "reverie", "written", "spoken", "dialogs"):
            raise ValueError("it trains on a benchmark, so it needs data=DIR")
        if self.changes and not self.init:
            raise ValueError("changes apply to init, which is not given")
        if self.episodes and not self.uses("own"):
            raise ValueError("episodes=FILE is drawn from as mix.own, which is 0")
        if self.uses("spoken") and not self.auxiliary.summary:
            raise ValueError("spoken episodes need auxiliary.summary, which teaches the agent to speak")
        if self.branch_replays and (self.lora or self.workers or self.shard or self.progress_weight):
            raise ValueError("branch_replays goes with none of lora, workers, shard and progress_weight")
        if self.shard and (self.lora or self.workers):
            raise ValueError("shard goes with neither lora nor workers")
        if self.workers and self.save_every % self.worker_iterations:
            raise ValueError("save_every must be a multiple of worker_iterations")
        if self.agent and self.agent.perception != "words" and self.needs_words:
            raise ValueError(NO_IMAGES)
        return self

    def uses(self, *sources: SourceName) -> bool:
        return any(mix.weights[source] for mix in (self.mix, self.late_mix) if mix for source in sources)

    @property
    def needs_words(self) -> bool:
        return self.mirror or self.uses("houses", "searches")

    @property
    def teaches_reasoning(self) -> bool:
        return bool(self.reasoning.weight and self.reasoning.step_share)

    @property
    def loss_weights(self) -> dict[str, float]:
        texts = {"reasoning": self.reasoning.weight, "reflection": self.reflection.weight, **dict(self.auxiliary)}
        return {"action": 1.0, "progress": self.progress_weight, "arrival": self.arrival_weight, **texts}

    def mix_at(self, iteration: int) -> Mix:
        late = self.late_mix
        return late if late and iteration >= late.after_share * self.iterations else self.mix


def _parse(text: str, source: object) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise UserError(f"{source} is malformed: {' '.join(str(error).split())}") from None


def _read(name: str) -> dict[str, Any]:
    """Reads a recipe. Each of its top-level keys replaces the whole of that key in the recipe that it `extends`."""
    shipped = {path.stem: path for path in sorted(RECIPES.glob("*.yaml"))}
    path = shipped.get(name, Path(expand_home(name)))
    if not path.is_file():
        raise NotFoundError(f"there is no recipe {name!r}: give a YAML file, or one of {', '.join(shipped)}")
    values = _parse(read_text(path), path)
    if not isinstance(values, dict):
        raise UserError(f"{path} is malformed: a recipe is a mapping of settings")
    if "extends" in values and str(values["extends"]) not in shipped:
        raise UserError(f"{path} extends {values['extends']!r}, which is not one of {', '.join(shipped)}")
    return (_read(values.pop("extends")) if "extends" in values else {}) | values


def load_recipe(name: str, overrides: Sequence[str] = ()) -> Recipe:
    """`name` is a shipped recipe or a YAML file, and an override is `dotted.key=value`."""
    values = _read(name)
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
