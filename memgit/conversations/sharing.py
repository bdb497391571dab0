"""Where the text of conversations may go, beyond the user's own terminal and agent. By default, nowhere.

Only `git config` can say, since a cloned repository must not decide what is published.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from enum import StrEnum
from typing import Any, TypeVar, cast

from memgit.conversations.turns import Speaker, read_turn_ref
from memgit.errors import MemgitError
from memgit.git.repo import Repo
from memgit.remedies import Command, Remedy

T = TypeVar("T")

SETTING = "memgit.shareConversations"
_PUBLIC_FIELDS = frozenset({"ref", "speaker", "date", "basis", "name", "recorded"})


class Outlet(StrEnum):
    JUDGES = "judges"
    REPORT = "report"
    ANNOTATIONS = "annotations"
    REMOTE = "remote"


def is_shared(repo: Repo | None, outlet: Outlet) -> bool:
    """Whether the setting names `outlet`. Raises if it has a word that names none."""
    names = repo.config.get(SETTING.lower(), "").replace(",", " ").split() if repo else []
    for name in names:
        if name.lower() not in list(Outlet):
            raise MemgitError(
                "bad-config",
                f"git config {SETTING} has {name!r}, which is not a place that conversations can be shared with",
                Remedy(f"list any of {', '.join(Outlet)}, as in ", Command("git", "config", SETTING, "judges,report")),
                Remedy("or share nothing: ", Command("git", "config", "--unset", SETTING)),
            )
    return outlet in map(str.lower, names)


def for_outlet(value: T, repo: Repo | None, outlet: Outlet) -> T:
    """Return a result, or any part of one, without the words of conversations unless they are shared with `outlet`.

    A dataclass whose `ref` names a conversation loses all its text but `_PUBLIC_FIELDS`, so a new field is private.
    One that has such `evidence` loses its `reason` and its `fix` too, which may quote it.
    """
    return value if is_shared(repo, outlet) else cast(T, _without_words(value))


def _without_words(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_words(member) for key, member in value.items()}
    if isinstance(value, list | tuple):
        members = map(_without_words, value)
        return getattr(value, "_make", type(value))(members)
    if not is_dataclass(value) or isinstance(value, type):
        return value
    members_by_name = {spec.name: _without_words(getattr(value, spec.name)) for spec in fields(value)}
    if _is_turn(value):
        for name in members_by_name.keys() - _PUBLIC_FIELDS:
            members_by_name[name] = _emptied(members_by_name[name])
    if turn := next(filter(_is_turn, members_by_name.get("evidence", ())), None):
        members_by_name["reason"] = f"see {turn.ref} ({getattr(turn, 'speaker', Speaker.UNKNOWN)}), which is private"
        if "fix" in members_by_name:
            members_by_name["fix"] = None
    return replace(value, **members_by_name)


def _is_turn(value: object) -> bool:
    return read_turn_ref(getattr(value, "ref", None)) is not None


def _emptied(member: object) -> object:
    if isinstance(member, str):
        return ""
    is_text = isinstance(member, list | tuple) and any(isinstance(part, str) for part in member)
    return () if is_text else member
