"""Results as JSON values, with secrets hidden."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from typing import Any

from memgit.errors import MemgitError
from memgit.secrets import hide_secrets


def to_json(value: Any, hide: Callable[[str], str] = hide_secrets) -> Any:
    """Convert dataclasses, less their private fields, and what they hold."""
    if isinstance(value, MemgitError):
        value = {"error": {"code": value.code, "message": value.message, "hints": value.hints}}
    elif is_dataclass(value):
        value = {spec.name: getattr(value, spec.name) for spec in fields(value) if spec.repr}
    if isinstance(value, Mapping):
        return {str(key): to_json(item, hide) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item, hide) for item in value]
    if isinstance(value, str):
        return hide(str(value))
    return value.isoformat() if isinstance(value, date) else value
