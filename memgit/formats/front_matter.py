"""The name and description in a file's front matter, which is not trusted to be valid YAML."""

import re
from typing import NamedTuple

from memgit.formats.blocks import front_matter_length
from memgit.formats.structured import BadYamlError, load_yaml
from memgit.patterns import lazy_pattern

_FIELD = lazy_pattern(r"^(name|description):[ \t]*(?:[|>][-+]?[ \t]*$)?(.*(?:\n[ \t]+.*)*)", re.MULTILINE)


class FrontMatter(NamedTuple):
    """Each field is one line, and empty if the skill does not give it."""

    name: str
    description: str


def read_front_matter(text: str) -> FrontMatter:
    lines = re.split("[\r\n]", text.lstrip())
    source = "\n".join(lines[1 : max(front_matter_length(lines) - 1, 0)])
    try:
        fields = load_yaml(source, as_text=True)
    except BadYamlError:
        fields = None
    if not isinstance(fields, dict):
        # Hosts load a skill whose description has a bare colon, though that is not YAML.
        fields = {key: value.strip().strip("\"'") for key, value in _FIELD.findall(source)}
    values = (fields.get(key) for key in FrontMatter._fields)
    return FrontMatter(*(" ".join(value.split()) if isinstance(value, str) else "" for value in values))
