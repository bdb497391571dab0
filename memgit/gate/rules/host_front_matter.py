"""The rule that memgit commits no front matter which the host's own git hook would refuse.

memgit's commits run no hook, and the host goes on to push them. Such a hook reads lines and not YAML, and so does this.
"""

from collections.abc import Iterator

from memgit.gate.changeset import Changeset
from memgit.model import Finding
from memgit.store.layouts import Layout
from memgit.store.snapshot import Snapshot

_RULE = "---"


def check_host_front_matter(changeset: Changeset) -> Iterator[Finding]:
    for path in changeset.paths:
        if finding := find_refusal(changeset.before, changeset.after, path):
            yield finding


def is_marked_read_only(snapshot: Snapshot, path: str) -> bool:
    key = snapshot.layout.read_only_key
    if key is None:
        return False
    fields = _read_fields(snapshot.text(path)) or {}
    return fields.get(key) == "true"


def find_refusal(before: Snapshot, after: Snapshot, path: str) -> Finding | None:
    """Say why the host would refuse the change of one file."""
    layout = after.layout
    if not layout.front_matter_keys or before.read(path) == after.read(path):
        return None
    if is_marked_read_only(before, path):
        return _refusal(path, f"its front matter says {layout.read_only_key}: true", "put the change in another file")

    rule, data = after.rule(path), after.read(path)
    if rule is None or not rule.checks_front_matter or data is None:
        return None
    # Not `text`, which hides a byte order mark and CRLF. The hook stops at both.
    fields = _read_fields(data.decode("utf-8", "replace"))
    if fields is None:
        fix = "start it with the lines `---`, `description: WHAT IT HOLDS` and `---`, with LF endings"
        return _refusal(path, "it has no front matter", fix)
    return _check_fields(layout, path, _read_fields(before.text(path)) or {}, fields)


def _check_fields(layout: Layout, path: str, old: dict[str, str], new: dict[str, str]) -> Finding | None:
    protected = layout.read_only_key
    if protected and old.get(protected) != new.get(protected):
        return _refusal(path, f"only the host may set or change `{protected}`", "take that change back")
    if not set(new) <= {*layout.front_matter_keys, protected}:
        fix = f"keep only {' and '.join(layout.front_matter_keys)}"
        return _refusal(path, "its front matter has an unknown key", fix)
    if not new.get("description"):
        return _refusal(path, "its front matter has no description", "add the line `description: WHAT IT HOLDS`")
    return None


def _read_fields(text: str) -> dict[str, str] | None:
    """Return the first line of each field, or None if there is no front matter."""
    first, *rest = text.split("\n")
    if first != _RULE or _RULE not in rest:
        return None
    fields = {}
    for line in rest[: rest.index(_RULE)]:
        if line and not line.startswith((" ", "\t")):
            key, _, value = line.partition(":")
            fields[key.strip()] = value.strip(" ")
    return fields


def _refusal(path: str, reason: str, fix: str) -> Finding:
    return Finding("host-refuses", "error", path, None, f"the host would refuse this change, since {reason}", fix)
