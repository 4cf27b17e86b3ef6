"""Reads a prompt's wording from the user's own copy of EvolveNav or NaviLLM. That code is parsed, and never run."""

import ast
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from evolvenav_model.navillm.wording import REASONING_OPENING, Wording
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import first_problem, read_text

Origin = Literal["evolvenav", "navillm"]
R2R, CVDN, AGENT = (f"tasks/agents/{name}.py" for name in ("r2r", "cvdn", "mp3d_agent"))
DIALOGS = "tasks/datasets/cvdn.py"
REASONING_PROMPT = "get_navigation_cot_and_decision_prompt"
FIELDS = {  # by the expression that stands for each in their code
    "instruction": "{instruction}",
    "hist_text": "{history}",
    "obs_text": "{candidates}",
    "cls_token": "{decision}",
    "cot_pair[0]": "{first}",
    "cot_pair[1]": "{second}",
    "item['target']": "{target}",
    "idx": "{number}",
    "msg": "{turn}",
}


def read_wording(code: Path, origin: Origin) -> Wording:
    if not (code / R2R).is_file():
        raise NotFoundError(f"{code} has no {R2R}: give the top folder of EvolveNav's or NaviLLM's repository")
    try:
        return _evolvenav(code) if origin == "evolvenav" else _navillm(code)
    except ValidationError as error:
        raise UserError(f"the prompts in {code} have another form: {first_problem(error.errors())}") from None


def _navillm(code: Path) -> Wording:
    """Its prompt ends at the decision. What is added after that changes no logit, and lets it be taught to reason."""
    route, dialog = (_prompt(code / file, "get_navigation_prompt") + REASONING_OPENING for file in (R2R, CVDN))
    return Wording.model_validate({"route": route, "dialog": dialog, **_shared(code)})


def _evolvenav(code: Path) -> Wording:
    route, dialog = (_prompt(code / file, REASONING_PROMPT) for file in (R2R, CVDN))
    _, _, reflection = _prompt(code / R2R, "get_navigation_self_reflective_prompt").partition("{candidates}")
    labels = _assigned(code / AGENT, "prepare_cot", "cot_label")
    fixed = (label for label in labels if not any(isinstance(node, ast.Name) for node in ast.walk(label)))
    stop = _text(code / AGENT, _first(fixed, code / AGENT, "sentence for stopping"))
    return Wording.model_validate(
        {"route": route, "dialog": dialog, "reflection": reflection, "stop": stop, **_shared(code)}
    )


def _shared(code: Path) -> dict[str, object]:
    agent, dialogs, views = code / AGENT, code / DIALOGS, {"obs_text": "{views}"}
    lists = (
        each.elt for each in _assigned(agent, "rollout", "nav_inputs['instruction']") if type(each) is ast.ListComp
    )
    question = _text(agent, _first(lists, agent, "question about a direction"))
    target = _first(_assigned(dialogs, "load_data", "new_item['instruction']"), dialogs, "sentence about the target")
    calls = (node for node in ast.walk(_function(dialogs, "load_data")) if isinstance(node, ast.Call))
    turns = sorted((call for call in calls if ast.unparse(call.func) == "sentences.append"), key=lambda c: c.lineno)
    return {
        "summary": _prompt(code / R2R, "get_summarization_prompt", views),
        "question": _prompt(code / R2R, "get_embodied_qa_prompt", views | {"instruction": question}),
        "dialog_target": _text(dialogs, target).rstrip("\n"),
        "dialog_roles": [_text(dialogs, turn.args[0]).partition("{turn}")[0] for turn in turns],
        "answers_open_with_start": True,
    }


def _function(file: Path, name: str) -> ast.FunctionDef:
    try:
        tree = ast.parse(read_text(file))
    except (SyntaxError, ValueError) as error:
        raise UserError(f"{file} is malformed: {error}") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == name:
            return node
    advice = ". For a model of NaviLLM's, pass --origin navillm" if name == REASONING_PROMPT else ""
    raise UserError(f"{file} has no function {name}, so it is not the code that this model needs{advice}")


def _values(node: ast.AST, variable: str) -> Iterator[ast.expr]:
    """What is assigned or added to a variable, in order. Their question leaves out the part about a history."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Assign | ast.AugAssign):
            if ast.unparse(child.targets[0] if isinstance(child, ast.Assign) else child.target) == variable:
                yield child.value
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "hist_num != 0"):
            yield from _values(child, variable)


def _assigned(file: Path, function: str, variable: str) -> Iterator[ast.expr]:
    return _values(_function(file, function), variable)


def _first(nodes: Iterator[ast.expr], file: Path, what: str) -> ast.expr:
    if (node := next(nodes, None)) is None:
        raise UserError(f"{file} has no {what} where the released code has it")
    return node


def _prompt(file: Path, function: str, fields: Mapping[str, str] | None = None) -> str:
    return "".join(_text(file, part, {**FIELDS, **(fields or {})}) for part in _assigned(file, function, "prompt"))


def _text(file: Path, node: ast.expr, fields: Mapping[str, str] = FIELDS) -> str:
    """The value of a string expression, with a field in place of each variable."""
    match node:
        case ast.Constant(value=str(text)):
            return text
        case ast.JoinedStr(values=parts):
            return "".join(_text(file, part, fields) for part in parts)
        case ast.FormattedValue(value=value):
            return _text(file, value, fields)
        case ast.BinOp(left=left, op=ast.Add(), right=right):
            return _text(file, left, fields) + _text(file, right, fields)
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format"), args=[value]):
            return text.replace("{}", _text(file, value, fields))
        case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(text)), attr="format"), keywords=[named]):
            return text.replace(f"{{{named.arg}}}", _text(file, named.value, fields))
    if (source := ast.unparse(node)) not in fields:
        raise UserError(f"{file}, line {node.lineno}: a prompt holds {source}, which cannot be read without running it")
    return fields[source]
