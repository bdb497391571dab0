"""Front matter: finding it, reading its fields, and rewriting one. It is not trusted to be valid YAML.

Only `read_front_matter` reads values as a host does, with YAML's escapes and comments. That import is more than a
hook can afford, so `read_fields` and `read_scalar` go by lines.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from memgit.formats.structured import BadYamlError, load_yaml
from memgit.patterns import lazy_pattern

_YAML_KEY = lazy_pattern(r"""[\w"'][^:]{0,80}:(?:\s|$)""")
# The | or > that opens a block of text.
_BLOCK_SIGN = r"[|>][-+]?[ \t]*$"
_FIELD_LINE = lazy_pattern(rf"(?P<indent>[ \t]*)(?P<key>[\w-]+):(?:[ \t]+(?:{_BLOCK_SIGN})?(?P<value>.*))?")
_OPENS_BLOCK = lazy_pattern(rf"(?m)\A[ \t]*{_BLOCK_SIGN}")
_NOTHING = ("~", "null")
# Claude Code writes its `type` and other keys either at the top or under this one.
_NEST = "metadata"
# What YAML would read as anything but these very words.
_NEEDS_QUOTES = lazy_pattern(r"(?i)^\W|^[\d\W]+$|^\S+$|:(?:\s|$)|\s#")


class FrontMatter(NamedTuple):
    """Each field is one line, and empty if the file does not give it."""

    name: str
    description: str


def front_matter_length(lines: Sequence[str]) -> int:
    """Count the lines of YAML front matter at the top. A leading rule above prose is not that."""
    if not lines or lines[0].rstrip() != "---":
        return 0
    for end in range(1, len(lines)):
        if lines[end].rstrip() in ("---", "..."):
            return end + 1 if _is_empty_or_yaml(lines[1:end]) else 0
    return 0


def front_matter_of(text: str) -> str:
    """Return the front matter of a text with LF endings, with both its rules and no last ending, or ""."""
    if not text.startswith("---"):
        return ""
    lines = text.split("\n")
    return "\n".join(lines[: front_matter_length(lines)])


def without_front_matter(text: str) -> str:
    """Return the lines below the front matter of a text with LF endings."""
    front_matter = front_matter_of(text)
    return text[len(front_matter) + 1 :] if front_matter else text


def find_field(front_matter: str, key: str) -> re.Match[str] | None:
    """Match a top-level field with its indented lines, which blank ones may part. `value` is all after the colon."""
    return re.search(rf"(?m)^{re.escape(key)}:(?P<value>.*(?:\n+[ \t]+.*)*)", front_matter)


def read_front_matter(text: str) -> FrontMatter:
    lines = re.split("[\r\n]", text.lstrip())
    with_rules = lines[: front_matter_length(lines)]
    source = "\n".join(with_rules[1:-1])
    with suppress(BadYamlError):
        fields = load_yaml(source, as_text=True)
        if isinstance(fields, dict):
            return FrontMatter(_one_line(fields.get("name")), _one_line(fields.get("description")))
    # Hosts load a skill whose description has a bare colon, though that is not YAML.
    return FrontMatter(_value_as_written(source, "name"), _value_as_written(source, "description"))


def read_fields(text: str) -> dict[str, str]:
    """Return the fields that have a value, each on one line and without its quotes."""
    lines_by_key: dict[str, list[str]] = {}
    lines: list[str] = []
    is_nested = False
    for line in front_matter_of(text).split("\n")[1:-1]:
        match = _FIELD_LINE.fullmatch(line)
        if match is None or (match["indent"] and not is_nested):
            lines.append(line)
            continue
        lines = [match["value"] or ""]
        if match["indent"]:
            lines_by_key.setdefault(match["key"], lines)
        else:
            lines_by_key[match["key"]] = lines
            is_nested = match["key"] == _NEST
    fields = {key: _unquoted(_one_line(" ".join(lines))) for key, lines in lines_by_key.items()}
    return {key: value for key, value in fields.items() if value}


def read_scalar(text: str, key: str) -> str:
    """Return the one-line value of a key at any depth of the front matter, or ""."""
    lines = text.lstrip().split("\n")
    for line in lines[: front_matter_length(lines)]:
        name, colon, value = line.strip().partition(":")
        if colon and name == key:
            return value.strip().strip("\"'")
    return ""


def format_value(text: str, *, is_quoted: bool = False) -> str:
    """Return `text` as one line of YAML."""
    line = " ".join(text.split())
    if is_quoted or _NEEDS_QUOTES.search(line):
        return json.dumps(line, ensure_ascii=False)
    return line


def with_value(front_matter: str, key: str, text: str) -> str:
    """Give a field that is there a new value. Its quotes stay, and so does every other field."""
    field = find_field(front_matter, key)
    assert field
    value = format_value(text, is_quoted=field["value"].lstrip().startswith('"'))
    return f"{front_matter[: field.start('value')]} {value}{front_matter[field.end() :]}"


def with_field(front_matter: str, key: str, earlier: str) -> str:
    """Return `front_matter` with the field `key` as the front matter `earlier` had it. Other lines stay as they are."""
    old = find_field(earlier, key)
    lines = old[0] if old else f"{key}: {format_value(read_fields(earlier)[key], is_quoted=True)}"
    if blank := find_field(front_matter, key):
        return front_matter[: blank.start()] + lines + front_matter[blank.end() :]
    name = find_field(front_matter, "name")
    line_end = name.end() if name else front_matter.index("\n")
    return f"{front_matter[:line_end]}\n{lines}{front_matter[line_end:]}"


def _is_empty_or_yaml(lines: Sequence[str]) -> bool:
    """Whether there are no lines, or the first that is neither blank nor a comment opens with a key."""
    for line in lines:
        if line.strip() and not line.startswith("#"):
            return bool(_YAML_KEY.match(line))
    return not lines


def _value_as_written(front_matter: str, key: str) -> str:
    field = find_field(front_matter, key)
    return _unquoted(_one_line(_OPENS_BLOCK.sub("", field["value"]))) if field else ""


def _unquoted(value: str) -> str:
    if len(value) < 2 or value[0] != value[-1] or value[0] not in "\"'":
        return "" if value in _NOTHING else value
    with suppress(ValueError):
        return _one_line(json.loads(value))
    return value[1:-1].replace("''", "'").strip()


def _one_line(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""
