"""The name and description in a file's front matter, which is not trusted to be valid YAML."""

import re
from typing import Any, NamedTuple

from memgit.formats.blocks import front_matter_length
from memgit.formats.structured import BadYamlError, load_yaml
from memgit.patterns import lazy_pattern

# A field with its indented lines, and without the | or > that opens a block of text.
_FIELD = lazy_pattern(r"^(name|description):[ \t]*(?:[|>][-+]?[ \t]*$)?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


class FrontMatter(NamedTuple):
    """Each field is one line, and empty if the file does not give it."""

    name: str
    description: str


def read_front_matter(text: str) -> FrontMatter:
    lines = re.split("[\r\n]", text.lstrip())
    with_rules = lines[: front_matter_length(lines)]
    fields = _read_fields("\n".join(with_rules[1:-1]))
    return FrontMatter(_one_line(fields.get("name")), _one_line(fields.get("description")))


def read_scalar(text: str, key: str) -> str:
    """Return the one-line value of a key at any depth of the front matter, or ""."""
    lines = text.lstrip().split("\n")
    for line in lines[: front_matter_length(lines)]:
        name, colon, value = line.strip().partition(":")
        if colon and name == key:
            return value.strip().strip("\"'")
    return ""


def _read_fields(source: str) -> dict[Any, Any]:
    try:
        fields = load_yaml(source, as_text=True)
    except BadYamlError:
        fields = None
    if isinstance(fields, dict):
        return fields
    # Hosts load a skill whose description has a bare colon, though that is not YAML.
    return {key: value.strip().strip("\"'") for key, value in _FIELD.findall(source)}


def _one_line(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""
