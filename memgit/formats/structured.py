"""Parsing JSON and YAML that someone else wrote, however deeply it nests."""

import json
from typing import Any

_MAX_C_LOADER_DEPTH = 5000


class BadYamlError(ValueError):
    """`line` counts from 1. The parser's own message is dropped, since it quotes the text."""

    def __init__(self, line: int | None) -> None:
        super().__init__("not valid YAML")
        self.line = line


def load_json(text: str | bytes, *, strict: bool = True) -> Any:
    """Return None for what is not JSON. Unless `strict`, a string may hold control characters."""
    try:
        # With any option, `json.loads` builds a new decoder on each call.
        return json.loads(text) if strict else json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def load_yaml(text: str, *, as_text: bool = False) -> Any:
    """Raises `BadYamlError`. With `as_text`, `2048` and `no` stay strings."""
    import yaml

    loader = "BaseLoader" if as_text else "SafeLoader"
    # The C loader is much faster, but deep nesting overflows its stack and kills the process.
    if _depth_bound(text) <= _MAX_C_LOADER_DEPTH and yaml.__with_libyaml__:
        loader = f"C{loader}"
    try:
        return yaml.load(text, getattr(yaml, loader))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise BadYamlError(mark.line + 1 if mark else None) from None


def _depth_bound(yaml_text: str) -> int:
    """Return a depth that the nesting cannot exceed, since each level takes a bracket or a column."""
    brackets = yaml_text.count("[") + yaml_text.count("{")
    columns = max(map(len, yaml_text.split("\n")))
    return brackets + columns
