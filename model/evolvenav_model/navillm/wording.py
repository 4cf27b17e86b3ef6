"""The sentences of the paper's prompt. They are data in a checkpoint, since a model knows only those it trained on."""

import re
from typing import Self

from pydantic import BaseModel, ConfigDict, model_validator

from evolvenav_model.prompting.template import STOP_SENTENCE

STEP_FIELDS = ["instruction", "history", "candidates", "decision"]
FIELDS = {
    "route": STEP_FIELDS,
    "dialog": STEP_FIELDS,
    "dialog_target": ["target"],
    "reflection": ["first", "second"],
    "summary": ["history", "views"],
    "question": ["views", "number"],
}
REASONING_OPENING = ".\n- Navigational Reasoning: "
_FIELD = re.compile(r"\{(\w+)\}")
_STEP = (
    "{instruction}\n### History: {history}\n### Candidates: {candidates}\n"
    "Pick one candidate, and then give your reasoning.\n- Action Decision: {decision}" + REASONING_OPENING
)


class Wording(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    route: str = "### Task: Follow the instruction through the building.\n### Instruction: " + _STEP
    dialog: str = "### Task: Reach the room that the dialog is about.\n### Dialog: " + _STEP
    dialog_target: str = "Find the room with the {target}."
    dialog_roles: tuple[str, str] = ("Q: ", "A: ")
    reflection: str = "\nWhich reasoning is right for this step?\nOutput 1: {first}\nOutput 2: {second}\nAnswer: "
    summary: str = (
        "### Task: Write the instruction that led along this route.\n### History: {history}\n"
        "### Views: {views}\n### Answer: "
    )
    question: str = "### Views: {views}\n### Question: Where does view ({number}) lead?\n### Answer: "
    stop: str = STOP_SENTENCE
    answers_open_with_start: bool = False  # whether each text that the model writes begins with the start token

    @model_validator(mode="after")
    def has_its_fields(self) -> Self:
        for name, fields in FIELDS.items():
            if _FIELD.findall(getattr(self, name)) != fields:
                raise ValueError(f"{name} needs {', '.join(f'{{{field}}}' for field in fields)}, in that order")
        return self


def around_fields(template: str) -> list[str]:
    """The texts before, between and after a template's fields."""
    return _FIELD.split(template)[::2]


def filled(template: str, *values: str) -> str:
    """Braces in a value stay as they are."""
    return "".join(text + value for text, value in zip(around_fields(template), (*values, ""), strict=True))
