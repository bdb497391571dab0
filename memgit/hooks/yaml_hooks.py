"""Adding and removing hooks in the lists under `hooks:` in YAML, by splicing, so that every other byte stays.

A key whose value was empty gets a comment with that value, so that removal can put it back:

    hooks: {}    ->    hooks:  # before memgit: "{}"
                         on_session_end:
                           - command: "..."

YAML calls a collection in braces or brackets *flow*, and one that is laid out by indentation *block*.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import yaml
from yaml import CollectionNode, MappingNode, Node, SequenceNode

_INDENT = 2
_EARLIER_VALUE = re.compile(r':  # before memgit: ("(?:[^"\\\n]|\\.)*")')


class _KeyValue(NamedTuple):
    key: Node
    value: Node


class _Descent(NamedTuple):
    """One step on the way to a hook: a collection, and the position taken in it."""

    collection: CollectionNode
    position: int


def add_hook(text: str, event: str, hook: Mapping[str, Any], newline: str) -> str:
    """Put `hook` first in the list at `hooks.<event>`, making whatever is missing on the way."""
    # Go down as far as the keys exist. `key` stays None at the top of the document.
    key = None
    node = _compose(text)
    missing = ["hooks", event]
    while missing and (child := _child(node, missing[0])):
        key, node = child
        del missing[0]

    # An empty `{}` or `[]` gives way to a block, unless it is the whole document or lies inside other braces.
    if isinstance(node, CollectionNode) and node.flow_style and (node.value or key is None or _is_inside_flow(text)):
        return _add_to_flow(text, node, missing, hook)

    if key is None or node is None:
        at = node.end_mark.index if isinstance(node, MappingNode) else len(text)
        indent = node.start_mark.column if node else 0
        return _insert_lines(text, at, _format_block(missing, hook, indent), newline)

    colon = _colon_after(text, key)
    if isinstance(node, CollectionNode) and node.value:
        indent = _indent_of(text, node)
    else:
        text = _comment_out_value(text, colon, node)
        indent = key.start_mark.column + _INDENT
    return _insert_lines(text, _line_end(text, colon), _format_block(missing, hook, indent), newline)


def remove_hooks(text: str, is_ours: Callable[[str], bool]) -> str:
    """Remove each hook whose `command` is ours, and the keys that this empties."""
    while trail := _find_hook(_compose(text), is_ours):
        text = _remove(text, trail)
    return text


def _add_to_flow(text: str, node: CollectionNode, missing: Sequence[str], hook: Mapping[str, Any]) -> str:
    value: Any = [hook]
    for name in reversed(missing):
        value = {name: value}
    # JSON is flow YAML. Without its outer brackets, it fits inside those of `node`.
    addition = json.dumps(value, ensure_ascii=False)[1:-1]
    if node.value:
        addition += ", "
    bracket = "{" if missing else "["
    at = text.index(bracket, node.start_mark.index) + 1
    return text[:at] + addition + text[at:]


def _comment_out_value(text: str, colon: int, value: Node) -> str:
    end = max(value.end_mark.index, colon + 1)
    earlier = text[colon + 1 : end].removeprefix(" ")
    return f"{text[:colon]}:  # before memgit: {json.dumps(earlier)}{text[end:]}"


def _restore_value(text: str, comment: re.Match[str]) -> str:
    earlier = json.loads(comment[1])
    restored = f": {earlier}" if earlier else ":"
    return text[: comment.start()] + restored + text[comment.end() :]


def _find_hook(root: Node | None, is_ours: Callable[[str], bool]) -> list[_Descent]:
    """Return the way to the first hook of ours, outermost first; empty if there is none."""
    section = _child(root, "hooks")
    if not isinstance(root, MappingNode) or section is None or not isinstance(section.value, MappingNode):
        return []
    events = section.value
    for event_position, (_, hooks) in enumerate(events.value):
        if not isinstance(hooks, SequenceNode):
            continue
        for position, hook in enumerate(hooks.value):
            command = _child(hook, "command")
            if command and is_ours(str(command.value.value)):
                to_events = _Descent(root, root.value.index(section))
                return [to_events, _Descent(events, event_position), _Descent(hooks, position)]
    return []


def _remove(text: str, trail: Sequence[_Descent]) -> str:
    """Remove what the last step leads to. An only child takes its key along, unless that key was there before us."""
    *outer, (node, position) = trail
    comment = None
    if outer and len(node.value) == 1:
        parent = outer[-1]
        key, _ = parent.collection.value[parent.position]
        comment = _EARLIER_VALUE.match(text, _colon_after(text, key))
        if comment is None:
            return _remove(text, outer)
    if node.flow_style:
        return _remove_from_flow(text, node, position)
    before, after = _split_around_lines(text, node, position)
    if comment:
        before = _restore_value(before, comment)
    return before + after


def _remove_from_flow(text: str, node: CollectionNode, position: int) -> str:
    """Take one comma too: the one that follows, or else the one before."""
    start, end = _extent(node.value[position])
    if position + 1 < len(node.value):
        end, _ = _extent(node.value[position + 1])
    elif position > 0:
        _, start = _extent(node.value[position - 1])
    return text[:start] + text[end:]


def _split_around_lines(text: str, block: CollectionNode, position: int) -> tuple[str, str]:
    """Return the text before and after the lines of one child."""
    _, end = _extent(block.value[position])
    before = text[: _line_start(text, _child_start(text, block, position))]
    after = text[_line_end(text, end - 1) :]
    if not after and not text.endswith("\n"):
        before = before.removesuffix("\n").removesuffix("\r")
    return before, after


def _compose(text: str) -> Node | None:
    node: Node | None = yaml.compose(text, yaml.SafeLoader)
    return node


def _child(node: Node | None, name: str) -> _KeyValue | None:
    """Of repeated keys, the last counts."""
    if not isinstance(node, MappingNode):
        return None
    for key, value in reversed(node.value):
        if key.value == name:
            return _KeyValue(key, value)
    return None


def _is_inside_flow(text: str) -> bool:
    """Whether the lists under `hooks` lie inside braces, where nothing can be written as a block."""
    root = _compose(text)
    section = _child(root, "hooks")
    return _is_filled_flow(root) or (section is not None and _is_filled_flow(section.value))


def _is_filled_flow(node: Node | None) -> bool:
    return isinstance(node, CollectionNode) and bool(node.flow_style and node.value)


def _extent(child: Node | tuple[Node, Node]) -> tuple[int, int]:
    """Return where a value, or a key with its value, starts and ends."""
    first, last = child if isinstance(child, tuple) else (child, child)
    # A block's own end mark lies past the comments that follow it, so go by its last value.
    while isinstance(last, CollectionNode) and not last.flow_style:
        last = last.value[-1][1] if isinstance(last, MappingNode) else last.value[-1]
    return first.start_mark.index, last.end_mark.index


def _child_start(text: str, block: CollectionNode, position: int) -> int:
    """In a list, a child starts at its dash."""
    start, _ = _extent(block.value[position])
    return text.rindex("-", 0, start) if isinstance(block, SequenceNode) else start


def _indent_of(text: str, block: CollectionNode) -> int:
    """Go by the first child, since the block's own mark may be at an anchor, on the line before."""
    start = _child_start(text, block, 0)
    return start - _line_start(text, start)


def _colon_after(text: str, key: Node) -> int:
    return text.index(":", key.end_mark.index)


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _line_end(text: str, at: int) -> int:
    newline = text.find("\n", at)
    return len(text) if newline < 0 else newline + 1


def _format_block(keys: Sequence[str], hook: Mapping[str, Any], indent: int) -> list[str]:
    """Return the lines of `keys`, each inside the one before, around a list of just `hook`."""
    lines = []
    margin = " " * indent
    for key in keys:
        lines.append(f"{margin}{key}:")
        margin += " " * _INDENT
    marker = "- "
    for name, value in hook.items():
        lines.append(f"{margin}{marker}{name}: {json.dumps(value, ensure_ascii=False)}")
        marker = "  "
    return lines


def _insert_lines(text: str, at: int, lines: Sequence[str], newline: str) -> str:
    """A file that does not end in a newline still does not."""
    is_line_start = at == 0 or text[at - 1] == "\n"
    joined = newline.join(lines)
    addition = joined + newline if is_line_start else newline + joined
    return text[:at] + addition + text[at:]
