"""Results as JSON values, with secrets hidden."""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from datetime import date
from typing import Any

from memgit.errors import MemgitError
from memgit.model import Finding, HeadedText
from memgit.remedies import Remedy
from memgit.secrets import hide_secrets


def to_json(value: Any, hide: Callable[[str], str] = hide_secrets, reword: Callable[[str], str] = str) -> Any:
    """Convert a result or an error, passing every string in it through `hide`, and its advice through `reword`.

    A dataclass's field names become keys. A field with `repr=False` is private, and is left out.
    """
    hidden: dict[tuple[str, str | None], str] = {}

    def hide_once(text: str) -> str:
        key = text, text.header if isinstance(text, HeadedText) else None
        if key not in hidden:
            hidden[key] = hide(text)
        return hidden[key]

    return _convert(value, hide_once, reword)


def _convert(value: Any, hide: Callable[[str], str], reword: Callable[[str], str]) -> Any:
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Remedy):
        value = reword(value)
    if isinstance(value, str):
        # `str` turns an enum or a `Remedy` into plain text.
        return hide(str(value))
    if isinstance(value, Finding) and value.fix:
        value = replace(value, fix=reword(value.fix))
    if isinstance(value, MemgitError):
        hints = [reword(hint) for hint in value.hints]
        value = {"error": {"code": value.code, "message": value.message, "hints": hints}}
    elif is_dataclass(value):
        public = [spec.name for spec in fields(value) if spec.repr]
        return {name: _convert(getattr(value, name), hide, reword) for name in public}
    if isinstance(value, Mapping):
        return {hide(str(key)): _convert(member, hide, reword) for key, member in value.items()}
    if isinstance(value, list | tuple):
        return [_convert(member, hide, reword) for member in value]
    if isinstance(value, date):
        return value.isoformat()
    return value
