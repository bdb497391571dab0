"""The JSON Schemas of the tools' arguments."""

from collections.abc import Mapping
from typing import Any

Schema = Mapping[str, Any]


def text(description: str) -> Schema:
    return {"type": "string", "description": description}


def texts(description: str) -> Schema:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def flag(description: str) -> Schema:
    return {"type": "boolean", "description": description}


def count(description: str) -> Schema:
    return {"type": "integer", "minimum": 1, "description": description}
