"""Reading a JSON value whose shape is someone else's to change. One of the wrong type counts as absent."""

from datetime import UTC, datetime
from typing import Any

from memgit.formats.dates import is_plausible
from memgit.formats.structured import load_json

_MAX_FLATTENED_DEPTH = 8
# As seconds since 1970 this is past the year 5000, so a larger number is in milliseconds.
_MAX_EPOCH_SECONDS = 1e11


def string_at(record: Any, key: str) -> str:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, str) else ""


def object_at(record: Any, key: str) -> dict[str, Any]:
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def decoded(value: Any) -> Any:
    """Some hosts store a JSON value as a string."""
    return load_json(value) if isinstance(value, str) else value


def flattened(value: Any, depth: int = 0) -> str:
    """Write a JSON value as plain lines, with no quotes or escapes."""
    if isinstance(value, dict | list) and depth > _MAX_FLATTENED_DEPTH:
        return "..."
    if isinstance(value, dict):
        return "\n".join(f"{key}: {flattened(inner, depth + 1)}" for key, inner in value.items() if inner is not None)
    if isinstance(value, list):
        return "\n".join(flattened(inner, depth + 1) for inner in value)
    return "" if value is None else str(value)


def read_time(value: Any) -> datetime | None:
    """Read ISO text, or seconds or milliseconds since 1970. A time without a zone stays without."""
    try:
        if isinstance(value, str):
            time = datetime.fromisoformat(value)
        else:
            seconds = value / 1000 if value > _MAX_EPOCH_SECONDS else value
            time = datetime.fromtimestamp(seconds, UTC)
    except (ValueError, OverflowError, OSError, TypeError):
        return None
    return time if is_plausible(time) else None
