"""Which project a preference belongs to, and moving it to that project's own file."""

import posixpath
import re
from dataclasses import replace

from memgit.commands.topics import copy_to_topic, topic_path
from memgit.engine.plan import Plan
from memgit.errors import RefusedError
from memgit.formats.entries import format_entry, read_stamp
from memgit.formats.logs import slugify
from memgit.messages import cause_of, quoted
from memgit.model import Entry, Kind
from memgit.store.layouts import Role
from memgit.store.snapshot import saved
from memgit.upkeep.removal import archived, locate

# Files and folders are often named for these, and a preference that uses one is still general.
_GENERIC = frozenset(
    """agent api app apps archive code coding config data dev docs email general git home lessons main memory misc
    my notes personal preferences prefs project projects python repo research server site src style test testing
    tests the tools user web work workflow writing""".split()
)


def project_of(plan: Plan, entry: Entry) -> str | None:
    """Return the project in a `pref:NAME` category, or the first known one that the text names.

    A project is known from a `proj:` category or from a topic file, as `bloom` is from `bloom-architecture.md`.
    """
    stamp = read_stamp(entry.text)
    if own := _scope(entry):
        return own
    declared = {_scope(e) for e in plan.start.entries(Role.HOT) if read_stamp(e.text).family == "proj"}
    stems = {_stem(path) for path in plan.snapshot.paths(Role.TOPIC)}
    found = []
    for name in (declared | stems | {stem.partition("-")[0] for stem in stems}) - _GENERIC - {""}:
        for match in re.finditer(rf"(?<![^\W_]){name.replace('-', '[-_. ]')}(?![^\W_])", stamp.body, re.IGNORECASE):
            is_labelled = re.match(r":|/|'s\b| (?:repo|project|app|codebase)", stamp.body[match.end() :])
            if name in declared or is_labelled or not match[0].islower():
                found.append((match.start(), -len(name), name))
    return min(found)[2] if found else None


def plan_relocation(plan: Plan, entry: Entry, project: str, *, is_judged: bool = False) -> None:
    """Move an entry to the project's file as a dated bullet, unless that file cannot take it."""
    snapshot = plan.snapshot
    own = (path for path in snapshot.paths(Role.TOPIC) if f"{_stem(path)}-".startswith(f"{project}-"))
    topic = min(own, key=len, default=topic_path(snapshot, project))
    current = locate(snapshot, entry)
    if topic is None or current is None or {topic, snapshot.path_of(Role.INDEX)} & plan.held:
        return
    document = snapshot.document(entry.path)
    bullet = replace(current, kind=Kind.BULLET, raw=format_entry(entry.text, Kind.BULLET, entry.sources))
    try:
        writes = copy_to_topic(snapshot, document, [replace(bullet, section="Preferences")], topic, project)
    except RefusedError as error:
        plan.report("not-moved", f"{entry.id} stays: {cause_of(error)}", path=topic)
        return
    plan.add(
        "move",
        f"move {quoted(read_stamp(entry.text).body, 40)} to {topic}",
        writes | saved(document.without([current])) | archived(plan, "relocated", entry),
        entries=[entry.id],
        reason="over the target",
        trailers=plan.judged if is_judged else (),
        waives=["mass-loss"],
    )


def _scope(entry: Entry) -> str:
    argument = (read_stamp(entry.text).category or "").partition(":")[2]
    return slugify(posixpath.basename(argument.strip().rstrip("/")))


def _stem(path: str) -> str:
    return slugify(posixpath.basename(path)[:-3])
