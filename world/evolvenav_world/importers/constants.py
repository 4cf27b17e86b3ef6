"""The values of JavaScript expressions that are made of constants. Any other expression is `Code`."""

import math
import operator
from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyjson5
from tree_sitter import Node

from evolvenav_world.errors import UserError

Scope = ChainMap[str, Any]

MAX_COPIED = 16 * 2**20  # characters and entries: thirty lines that each double a value would fill the memory
LITERALS = {"true": True, "false": False, "null": None, "undefined": None}
ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
UNREAD = "\0unread"  # an object's key for code that may set any of its other keys


@dataclass(frozen=True)
class Code:
    """What only running the script would tell."""

    file: Path
    line: int
    node: Node

    def __str__(self) -> str:
        words = " ".join(text_of(self.node)[:200].split())
        shown = words if len(words) <= 60 else f"{words[:60]}…"
        return f"{self.file}, line {self.line}: `{shown}` is code, which is not run"

    def holds(self, other: "Code") -> bool:
        node: Node | None = other.node
        while node is not None and node != self.node:
            node = node.parent
        return node is not None


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def parts_of(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not child.is_extra] if node else []


def field_of(node: Node, name: str) -> Node:
    """A field that the grammar requires."""
    return node.children_by_field_name(name)[0]


def as_text(value: Any) -> str | None:
    """A string or a number, as JavaScript spells it."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return value if isinstance(value, str) else None


class Constants:
    """Evaluates the expressions of one script. `other` is asked about those that are no plain data."""

    def __init__(self, file: Path, first_line: int, other: Callable[[Node, Scope], Any]):
        self._file, self._first_line, self._other = file, first_line, other
        self._copied = 0

    def code(self, node: Node) -> Code:
        return Code(self._file, self._first_line + node.start_point.row, node)

    def value(self, node: Node, scope: Scope) -> Any:
        match node.type:
            case "object":
                return dict(self._entries(node, scope))
            case "array":
                return self.items(node, scope)
            case "string" | "template_string":
                return self._joined(node, [self._piece(part, scope) for part in node.named_children])
            case "number":
                return self._number(node)
            case "identifier" | "shorthand_property_identifier":
                return scope[name] if (name := text_of(node)) in scope else self.code(node)
            case "parenthesized_expression":
                return self.value(parts_of(node)[0], scope)
            case "member_expression" | "subscript_expression":
                return self._member(node, scope)
            case "unary_expression":
                return self._signed(node, scope)
            case "binary_expression" if text_of(field_of(node, "operator")) in ARITHMETIC:
                return self._arithmetic(node, scope)
        return LITERALS[node.type] if node.type in LITERALS else self._other(node, scope)

    def items(self, node: Node, scope: Scope) -> list[Any]:
        """Of an array, or of a call's arguments."""
        items = []
        for part in parts_of(node):
            if part.type != "spread_element":
                items.append(self.value(part, scope))
            elif isinstance(spread := self.value(parts_of(part)[0], scope), list):
                items += self.copied(spread)
            else:
                items.append(self.code(part))
        return items

    def key(self, member: Node, scope: Scope) -> str | None:
        """The `b` of `a.b` or `a["b"]`."""
        if member.type == "member_expression":
            return text_of(field_of(member, "property"))
        return as_text(self.value(field_of(member, "index"), scope))

    def copied(self, value: Any) -> Any:
        self._copied += len(value)
        if self._copied > MAX_COPIED:
            raise UserError(f"{self._file} builds more than {MAX_COPIED:,} characters and entries, which is the limit")
        return value

    def _entries(self, node: Node, scope: Scope) -> Iterator[tuple[str, Any]]:
        for part in parts_of(node):
            if part.type == "pair":
                key = self._property(field_of(part, "key"), scope)
                yield (UNREAD, self.code(part)) if key is None else (key, self.value(field_of(part, "value"), scope))
            elif part.type == "spread_element":
                spread = self.value(parts_of(part)[0], scope)
                yield from self.copied(spread).items() if isinstance(spread, dict) else [(UNREAD, self.code(part))]
            else:  # `{yaw}` or a method
                yield text_of(part.child_by_field_name("name") or part), self.value(part, scope)

    def _property(self, key: Node, scope: Scope) -> str | None:
        if key.type == "property_identifier":
            return text_of(key)
        return as_text(self.value(parts_of(key)[0] if key.type == "computed_property_name" else key, scope))

    def _piece(self, part: Node, scope: Scope) -> Any:
        if part.type == "template_substitution":
            return self.value(parts_of(part)[0], scope)
        text = text_of(part)
        if part.type != "escape_sequence":
            return text
        try:
            return chr(int(text[2:].strip("{}"), 16)) if text[1] == "u" else pyjson5.decode(f'"{text}"')
        except (ValueError, OverflowError, pyjson5.Json5Exception):
            return self.code(part)

    def _joined(self, node: Node, pieces: list[Any]) -> str | Code:
        texts = [self.copied(text) for piece in pieces if (text := as_text(piece)) is not None]
        if len(texts) < len(pieces):
            return self.code(node)
        return "".join(texts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # joins escaped pairs

    def _number(self, node: Node) -> float | Code:
        text = text_of(node).lower()
        try:
            return float(int(text, 0) if text.startswith(("0x", "0o", "0b")) else text)
        except (ValueError, OverflowError):
            return self.code(node)

    def _member(self, node: Node, scope: Scope) -> Any:
        owner, key = self.value(field_of(node, "object"), scope), self.key(node, scope)
        if isinstance(owner, dict) and key in owner:
            return owner[key]
        if isinstance(owner, list) and key and key.isdecimal() and int(key[:18]) < len(owner):
            return owner[int(key[:18])]
        return self.code(node)

    def _signed(self, node: Node, scope: Scope) -> float | Code:
        sign, number = text_of(field_of(node, "operator")), self.value(field_of(node, "argument"), scope)
        return ARITHMETIC[sign](0.0, number) if sign in ("+", "-") and isinstance(number, float) else self.code(node)

    def _arithmetic(self, node: Node, scope: Scope) -> Any:
        sign = text_of(field_of(node, "operator"))
        left, right = (self.value(field_of(node, side), scope) for side in ("left", "right"))
        if isinstance(left, float) and isinstance(right, float) and (right or sign != "/"):
            return ARITHMETIC[sign](left, right)
        return self._joined(node, [left, right]) if sign == "+" else self.code(node)


def global_scope() -> Scope:
    """Its one map is also `window`."""
    names: dict[str, Any] = {"Math": {"PI": math.pi}}
    names["window"] = names["globalThis"] = names
    return ChainMap(names)
