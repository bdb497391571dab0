"""Pull requests: dropping those that were seen to be closed from the section that lists them."""

from collections.abc import Mapping
from typing import NamedTuple

from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.formats.entries import is_protected
from memgit.formats.logs import slugify
from memgit.formats.trails import trail_of, without_empty_sections
from memgit.messages import counted, quoted
from memgit.model import Entry, Kind
from memgit.store.layouts import Role
from memgit.store.snapshot import Snapshot, saved
from memgit.upkeep.flush.github import GitHub
from memgit.upkeep.flush.pull_names import Pull, Remotes, named_pulls
from memgit.upkeep.removal import writable_files


class PullFacts(NamedTuple):
    """What `gh` said. A pull request that `states` lacks is unknown, and `problem` may say why."""

    remotes: Remotes
    states: Mapping[Pull, str]
    problem: str
    open_count: int | None
    """Of the home repository."""


def look_up_pulls(workspace: Workspace, *, wants_states: bool, wants_count: bool) -> PullFacts | None:
    """Return None if there is nothing to ask."""
    snapshot = workspace.snapshot()
    paths = snapshot.paths(Role.HOT) if wants_states else []
    listed = [entry for path in paths for entry in _listed_entries(snapshot, path)]
    if not listed and not wants_count:
        return None
    github = GitHub(workspace)
    pulls: set[Pull] = set()
    for entry in listed:
        pulls |= named_pulls(entry.text, github.remotes)
    open_count = github.count_open() if wants_count else None
    states = github.find_states(sorted(pulls, key=str))
    return PullFacts(github.remotes, states, github.problem, open_count)


def plan_closed_pulls(plan: Plan, facts: PullFacts | None) -> list[str]:
    """Drop the entries whose pull requests are all closed or merged, and the section with the last of them.

    Return a line for the flush's report about each file that changed.
    """
    if facts is None:
        return []
    title = plan.snapshot.settings.flush.pull_request_section
    changes = []
    for path in writable_files(plan):
        closed = _find_closed(plan, path, facts)
        if not closed:
            continue
        document = plan.snapshot.document(path)
        changed = without_empty_sections(document.without(closed), {trail_of(document, entry) for entry in closed})
        subject = f"prune {len(closed)} closed from {quoted(title)}"
        plan.add("prune", subject, saved(changed), entries=[entry.id for entry in closed], waives=["mass-loss"])
        changes.append(f"Pruned {len(closed)} closed from {title}")
    return changes


def _listed_entries(snapshot: Snapshot, path: str) -> list[Entry]:
    """Return the entries of the section that may leave it."""
    slug = slugify(snapshot.settings.flush.pull_request_section)
    listed = [entry for entry in snapshot.document(path).entries if slugify(entry.section) == slug]
    return [entry for entry in listed if entry.kind is not Kind.PARAGRAPH and not is_protected(entry)]


def _find_closed(plan: Plan, path: str, facts: PullFacts) -> list[Entry]:
    """Return the entries that can go, and report those that stay only because a state is unknown."""
    closed = []
    unknown_count = 0
    for entry in _listed_entries(plan.snapshot, path):
        states = {facts.states.get(pull) for pull in named_pulls(entry.text, facts.remotes)}
        if not states or "OPEN" in states:
            continue
        if None in states:
            unknown_count += 1
        else:
            closed.append(entry)
    if unknown_count and facts.problem:
        title = plan.snapshot.settings.flush.pull_request_section
        message = f"kept {counted(unknown_count, 'entry')} of {title} unchecked: {facts.problem}"
        plan.report("prs-unknown", message, level="note", path=path)
    return closed
