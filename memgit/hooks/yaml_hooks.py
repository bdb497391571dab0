"""Adding and removing items of the lists under `hooks:` in YAML, by splicing, so that every other byte stays.

A key whose value was empty gets a comment with that value, so that removal can put it back:

    hooks: {}    ->    hooks:  # before memgit: "{}"
                         on_session_end:
                           - command: "..."
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import yaml
from yaml import CollectionNode, MappingNode, Node, SequenceNode

_EARLIER = re.compile(r':  # before memgit: ("(?:[^"\\\n]|\\.)*")')


def add_item(text: str, keys: Sequence[str], item: Mapping[str, Any], newline: str) -> str:
    """Put `item` first in the list at `keys`, making whatever is missing on the way."""
    key, node = None, _compose(text)
    while keys and (pair := _child(node, keys[0])):
        (key, node), keys = pair, keys[1:]
    if isinstance(node, CollectionNode) and node.flow_style and (node.value or key is None or _in_flow(text)):
        value: Any = [item]
        for name in reversed(keys):
            value = {name: value}
        at = text.index("{" if keys else "[", node.start_mark.index) + 1
        return text[:at] + json.dumps(value, ensure_ascii=False)[1:-1] + ", " * bool(node.value) + text[at:]
    if key is None or node is None:
        at = node.end_mark.index if isinstance(node, MappingNode) else len(text)
        return _insert_lines(text, at, _block(keys, item, node.start_mark.column if node else 0), newline)
    colon = text.index(":", key.end_mark.index)
    if isinstance(node, CollectionNode) and node.value:
        return _insert_lines(text, _line_end(text, colon), _block(keys, item, _indent(text, node)), newline)
    end = max(node.end_mark.index, colon + 1)
    mark = f":  # before memgit: {json.dumps(text[colon + 1 : end].removeprefix(' '))}"
    text = text[:colon] + mark + text[end:]
    return _insert_lines(text, _line_end(text, colon), _block(keys, item, key.start_mark.column + 2), newline)


def remove_items(text: str, is_ours: Callable[[str], bool]) -> str:
    """Remove each item whose `command` is ours, and the keys that this empties."""
    while trail := _find(_compose(text), is_ours):
        text = _remove(text, trail)
    return text


Trail = list[tuple[Node, int]]
"""The collections that lead to an item, outermost first, and the position taken in each."""


def _find(root: Node | None, is_ours: Callable[[str], bool]) -> Trail | None:
    hooks = _child(root, "hooks")
    if root is None or hooks is None or not isinstance(hooks[1], MappingNode):
        return None
    for event, (_, items) in enumerate(hooks[1].value):
        for number, item in enumerate(items.value if isinstance(items, SequenceNode) else ()):
            if (command := _child(item, "command")) and is_ours(str(command[1].value)):
                return [(root, root.value.index(hooks)), (hooks[1], event), (items, number)]
    return None


def _remove(text: str, trail: Trail) -> str:
    *outer, (node, position) = trail
    assert isinstance(node, CollectionNode)
    spans = [_span(child) for child in node.value]
    start, end = spans[position]
    earlier = None
    if outer and len(spans) == 1:
        parent, at = outer[-1]
        earlier = _EARLIER.match(text, text.index(":", parent.value[at][0].end_mark.index))
        if earlier is None:
            return _remove(text, outer)
    if node.flow_style:
        if position + 1 < len(spans):
            return text[:start] + text[spans[position + 1][0] :]
        return text[: spans[position - 1][1] if position else start] + text[end:]
    start = text.rindex("-", 0, start) if isinstance(node, SequenceNode) else start
    before, after = text[: text.rfind("\n", 0, start) + 1], text[_line_end(text, end - 1) :]
    if not after and not text.endswith("\n"):
        before = before.removesuffix("\n").removesuffix("\r")
    if earlier:
        value = json.loads(earlier[1])
        before = f"{before[: earlier.start()]}:{' ' * bool(value)}{value}{before[earlier.end() :]}"
    return before + after


def _compose(text: str) -> Node | None:
    node: Node | None = yaml.compose(text, yaml.SafeLoader)
    return node


def _child(node: Node | None, name: str) -> tuple[Node, Node] | None:
    """Of repeated keys, the last counts."""
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((pair for pair in reversed(pairs) if pair[0].value == name), None)


def _in_flow(text: str) -> bool:
    """Whether the lists under `hooks` lie inside braces, where nothing can be written as a block."""
    root = _compose(text)
    hooks = _child(root, "hooks")
    return any(getattr(node, "flow_style", False) and node.value for node in (root, hooks and hooks[1]) if node)


def _span(child: Node | tuple[Node, Node]) -> tuple[int, int]:
    """A block's own end mark lies past the comments that follow it, so go by its last value."""
    first, last = child if isinstance(child, tuple) else (child, child)
    while isinstance(last, CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, MappingNode) else last.value[-1]
    return first.start_mark.index, last.end_mark.index


def _indent(text: str, node: CollectionNode) -> int:
    """The node's own mark may be at an anchor, on the line before."""
    at = _span(node.value[0])[0]
    at = text.rindex("-", 0, at) if isinstance(node, SequenceNode) else at
    return at - text.rfind("\n", 0, at) - 1


def _line_end(text: str, at: int) -> int:
    return text.find("\n", at) + 1 or len(text)


def _block(keys: Sequence[str], item: Mapping[str, Any], indent: int) -> list[str]:
    lines = [f"{' ' * (indent + 2 * depth)}{key}:" for depth, key in enumerate(keys)]
    margin = " " * (indent + 2 * len(keys))
    fields = (f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in item.items())
    return lines + [f"{margin}{'  ' if number else '- '}{field}" for number, field in enumerate(fields)]


def _insert_lines(text: str, at: int, lines: Sequence[str], newline: str) -> str:
    if at and text[at - 1] != "\n":
        return text[:at] + "".join(newline + line for line in lines) + text[at:]
    return text[:at] + "".join(line + newline for line in lines) + text[at:]
