"""What a script or a page spells out. It is parsed, its constants are followed, and nothing is run."""

import re
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import tree_sitter_javascript
from bs4 import BeautifulSoup
from tree_sitter import Language, Node, Parser

from evolvenav_world.errors import UserError
from evolvenav_world.importers.constants import (
    UNREAD,
    Code,
    Constants,
    Scope,
    field_of,
    global_scope,
    parts_of,
    text_of,
)
from evolvenav_world.importers.shapes import parse_json
from evolvenav_world.importers.source import Source

JAVASCRIPT = Language(tree_sitter_javascript.language())
PAGES = (".html", ".htm")
SCRIPTS = (".js", ".mjs", *PAGES)
SCRIPT_TYPES = ("", "module", "text/javascript", "application/javascript")
LIBRARY = re.compile(r"(lib)?(pannellum|marzipano)[-.\d]*(\.min)?\.(js|htm)", re.IGNORECASE)
URL = re.compile(r"//|[A-Za-z][A-Za-z0-9+.-]*:")

MEMBERS = ("member_expression", "subscript_expression")
FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
BRANCHES = ("if_statement", "switch_statement", "ternary_expression", "binary_expression", "catch_clause")
LOOPS = ("for_statement", "for_in_statement", "while_statement", "do_statement")
LIST_CHANGES = ("push", "unshift", "splice", "pop", "shift")


class Call(NamedTuple):
    name: str  # the `c` of `a.b.c()`
    arguments: list[Any]
    code: Code


@dataclass
class Script:
    """A file, with the scripts that it loads if it is a page."""

    file: Path
    loaded: list[Path] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)  # those that are given a name, exported or left standing
    calls: list[Call] = field(default_factory=list)
    lost_changes: list[Code] = field(default_factory=list)  # to objects that only running it would tell
    errors: list[UserError] = field(default_factory=list)  # of scripts that a browser would skip as well

    def objects_with(self, key: str) -> list[dict[str, Any]]:
        return list({id(value): value for value in self.values if isinstance(value, dict) and key in value}.values())


def read_script(file: Path, source: Source) -> Script:
    text, script = source.read_text(file), Script(file)
    if file.suffix.lower() == ".json":
        script.values.append(parse_json(file, text))
        return script
    scope = global_scope()
    blocks = _page_blocks(script, text, source) if file.suffix.lower() in PAGES else [(file, 1, text)]
    readers = [Reader(script, path, first_line, code) for path, first_line, code in blocks]
    try:
        for reader in readers:
            reader.read_statements(scope)
        for reader in readers:
            reader.read_functions()
    except RecursionError:
        raise UserError(f"{file} is nested too deeply to be read") from None
    return script


def _page_blocks(script: Script, html: str, source: Source) -> list[tuple[Path, int, str]]:
    """The page's scripts in order: the file of each, its first line and its code."""
    blocks = []
    for tag in BeautifulSoup(f"<html>{html}", "html.parser").find_all("script"):
        url = str(tag.get("src", ""))
        if str(tag.get("type", "")).lower() not in SCRIPT_TYPES or URL.match(url):
            continue
        if not url:
            blocks.append((script.file, tag.sourceline or 1, tag.string or ""))
            continue
        try:
            path = find_url(url, script.file.parent, source)
            if path.is_file() and not LIBRARY.fullmatch(path.name) and not path.name.endswith(".min.js"):
                blocks.append((path, 1, source.read_text(path)))
                script.loaded.append(path)
        except UserError as error:
            script.errors.append(error)
    return blocks


def find_url(url: str, folder: Path, source: Source) -> Path:
    """The file that a URL in `folder` means. The page, or the site's root, may be any folder above that."""
    name = unquote(url.partition("?")[0])
    depth = len(folder.relative_to(source.top).parts)
    folders = [folder, *folder.parents[:depth]]
    if name.startswith("/"):
        folders.reverse()
    elif ".." in name.split("/"):
        del folders[1:]
    paths = [source.find(start, name.lstrip("/")) for start in folders]
    return next((path for path in paths if path.exists()), paths[0])


class Reader:
    """Follows one script's statements in order.

    A branch, a loop or a function may run any number of times. So what it does to an outer variable is not
    applied: the variable becomes `Code`, and an object or a list is marked with the `Code` that may change it.
    """

    def __init__(self, script: Script, file: Path, first_line: int, code: str):
        self._script, self._file, self._first_line = script, file, first_line
        self._root = Parser(JAVASCRIPT).parse(code.encode(errors="replace")).root_node
        self._constants = Constants(file, first_line, self._statement)
        self._value = self._constants.value
        self._functions: deque[tuple[Node, Scope]] = deque()
        self._outer_depth = 0  # how many scopes lie outside the present branch, loop or function

    def read_statements(self, scope: Scope) -> None:
        if not self._root.has_error:
            self._value(self._root, scope)
            return
        node = self._root
        while broken := next((child for child in node.children if child.has_error), None):
            node = broken
        line = self._first_line + node.start_point.row
        self._script.errors.append(UserError(f"{self._file}, line {line} is not valid JavaScript"))

    def read_functions(self) -> None:
        """Last, since a function sees the constants that are set below it."""
        while self._functions:
            node, outer = self._functions.popleft()
            scope, self._outer_depth = outer.new_child(), len(outer.maps)
            self._forget(node.child_by_field_name("parameters") or field_of(node, "parameter"), scope)
            self._value(field_of(node, "body"), scope)

    def _statement(self, node: Node, scope: Scope) -> Any:
        code = self._constants.code(node)
        match node.type:
            case "variable_declarator":
                self._declare(node, scope)
            case "assignment_expression":
                value = self._value(field_of(node, "right"), scope)
                self._script.values.append(value)
                self._assign(field_of(node, "left"), value, code, scope)
                return value
            case "augmented_assignment_expression" | "update_expression":
                self._assign(parts_of(node)[0], code, code, scope)
            case "call_expression":
                return self._call(node, code, scope)
            case kind if kind in FUNCTIONS:
                self._functions.append((node, scope))
            case kind if kind in BRANCHES + LOOPS:
                self._uncertain(node, scope)
            case _:
                self._hoist(node, scope := scope.new_child() if node.type == "statement_block" else scope)
                values = [self._value(part, scope) for part in parts_of(node)]
                if node.type in ("expression_statement", "export_statement", "return_statement"):
                    self._script.values += values
        return code

    def _hoist(self, block: Node, scope: Scope) -> None:
        for part in parts_of(block):
            if part.type == "function_declaration":
                scope[text_of(field_of(part, "name"))] = self._constants.code(part)

    def _uncertain(self, node: Node, outer: Scope) -> None:
        scope, before, self._outer_depth = outer.new_child(), self._outer_depth, len(outer.maps)
        if node.type in ("for_in_statement", "catch_clause"):
            self._forget(parts_of(node)[0], scope)
        for part in parts_of(node):
            self._value(part, scope)
        self._outer_depth = before

    def _forget(self, pattern: Node, scope: Scope) -> None:
        """The names in a list of parameters, or in a destructuring, hide the constants of those names."""
        if pattern.type in ("identifier", "shorthand_property_identifier_pattern"):
            scope[text_of(pattern)] = self._constants.code(pattern)
        for part in parts_of(pattern):
            self._forget(part, scope)

    def _declare(self, node: Node, scope: Scope) -> None:
        name, given = field_of(node, "name"), node.child_by_field_name("value")
        value = self._value(given, scope) if given else None
        self._script.values.append(value)
        is_var = node.parent is not None and node.parent.type == "variable_declaration"
        if name.type != "identifier":
            self._forget(name, scope)
        elif is_var and given and text_of(name) in scope and not self._in_function(node):
            self._assign(name, value, self._constants.code(node), scope)  # a `var` in a block is the outer one
        elif given or not is_var or text_of(name) not in scope.maps[0]:
            scope[text_of(name)] = value

    def _in_function(self, node: Node) -> bool:
        return node.type in FUNCTIONS or (node.parent is not None and self._in_function(node.parent))

    def _is_certain(self, target: Node, scope: Scope) -> bool:
        """Whether the variable that `target` begins with belongs to the code that is being followed."""
        while target.type in MEMBERS:
            target = field_of(target, "object")
        own = scope.maps[: len(scope.maps) - self._outer_depth]
        return not self._outer_depth or any(text_of(target) in names for names in own)

    def _assign(self, target: Node, value: Any, code: Code, scope: Scope) -> None:
        is_certain = self._is_certain(target, scope)
        if target.type == "identifier":
            name = text_of(target)
            names = next((names for names in scope.maps if name in names), scope.maps[-1])
            names[name] = value if is_certain or names.get(name) is None else code
        elif target.type in MEMBERS:
            owner, key = self._value(field_of(target, "object"), scope), self._constants.key(target, scope)
            if isinstance(owner, dict) and key is not None and is_certain:
                owner[key] = value
            else:
                self._mark(owner, code)

    def _mark(self, changed: Any, code: Code) -> None:
        if isinstance(changed, dict):
            changed[UNREAD] = code
        elif isinstance(changed, list):
            changed.append(code)
        else:
            self._script.lost_changes.append(code)

    def _call(self, node: Node, code: Code, scope: Scope) -> Any:
        function = field_of(node, "function")
        is_method = function.type == "member_expression"
        receiver = field_of(function, "object") if is_method else function
        name = text_of(field_of(function, "property") if is_method else function)
        owner, arguments = self._value(receiver, scope), self._constants.items(field_of(node, "arguments"), scope)
        self._script.calls.append(Call(name, arguments, code))
        if text_of(receiver) == "Object" and name in ("freeze", "assign") and arguments:
            return self._merged(parts_of(field_of(node, "arguments"))[0], arguments, code, scope)
        if name == "push" and isinstance(owner, list) and self._is_certain(receiver, scope):
            owner += arguments
        elif is_method and name in LIST_CHANGES:
            self._mark(owner, code)
        return code

    def _merged(self, target: Node, arguments: list[Any], code: Code, scope: Scope) -> Any:
        merged, *others = arguments
        is_certain = target.type == "object" or self._is_certain(target, scope)
        for other in others:
            if is_certain and isinstance(merged, dict) and isinstance(other, dict):
                merged |= self._constants.copied(other)
            else:
                self._mark(merged, code)
        return merged
