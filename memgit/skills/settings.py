"""The lifecycle's settings, from memgit's own file or the host's."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from memgit.errors import MemgitError
from memgit.store.settings import bad_setting, read_table

HOST_CONFIG = "config.yaml"

# How the host's file may spell a switch, and the longest number of days that it may give.
_TRUE_WORDS = ("true", "yes", "on", "1")
_FALSE_WORDS = ("false", "no", "off", "0")
_MAX_DAYS_DIGITS = 5


class Lifecycle(NamedTuple):
    enabled: bool = True
    stale_after_days: int = 30
    archive_after_days: int = 90
    revalidate_negative_claims: bool = True
    negative_claim_ttl_days: int = 14
    hide_stale_from_prompt: bool = True

    @property
    def do_claims_expire(self) -> bool:
        return self.enabled and self.revalidate_negative_claims


def read_lifecycle(own: Mapping[str, Any], host: Mapping[str, Any]) -> Lifecycle:
    """Take each setting from memgit's `[skills]`, else the host's `skills.lifecycle`, else its `curator`."""
    curator = {key: value for key, value in subtable(host, "curator").items() if key.endswith("_after_days")}
    settings = _with_host(Lifecycle(), curator, "curator")
    settings = _with_host(settings, subtable(host, "skills", "lifecycle"), "skills.lifecycle")
    flat = dict(own)
    nested = flat.pop("lifecycle", {})
    if not isinstance(nested, dict):
        raise bad_setting("skills.lifecycle must be a table")
    settings = read_table(settings, nested, "skills.lifecycle")
    return read_table(settings, flat, "skills")


def subtable(config: Mapping[str, Any], *keys: str) -> Mapping[str, Any]:
    """Return the table that `keys` lead to in a host's settings, or an empty one."""
    for key in keys:
        value = config.get(key)
        config = value if isinstance(value, dict) else {}
    return {str(key): value for key, value in config.items()}


def listed_values(value: Any) -> list[Any]:
    """Read a value of a host's file that may be a list, or a single value in place of one."""
    return value if isinstance(value, list) else [value]


def _with_host(settings: Lifecycle, table: Mapping[str, Any], name: str) -> Lifecycle:
    """The host's file is not ours, so other keys may be there, and a value may be quoted."""
    values: dict[str, Any] = {}
    for key, current in settings._asdict().items():
        if table.get(key) is None:
            continue
        word = str(table[key]).strip().lower().removesuffix(".0")
        if type(current) is bool and word in _TRUE_WORDS + _FALSE_WORDS:
            values[key] = word in _TRUE_WORDS
        elif type(current) is int and word.isdecimal() and len(word) <= _MAX_DAYS_DIGITS:
            values[key] = int(word)
        else:
            kind = "true or false" if type(current) is bool else "a whole number of days, below 100000"
            message = f"{HOST_CONFIG}: {name}.{key} must be {kind}"
            raise MemgitError("bad-config", message, "correct that setting, then try again")
    return settings._replace(**values)
