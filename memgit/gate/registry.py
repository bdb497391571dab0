"""Every rule of the gate, and the stages at which it applies. To add a rule, add a row to `RULES`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Flag, auto
from typing import NamedTuple

from memgit.formats.text import count_lines
from memgit.gate.changeset import Changeset
from memgit.gate.rules.append_only import check_deleted_logs, check_rewritten_logs
from memgit.gate.rules.broken_links import check_links
from memgit.gate.rules.budgets import check_budgets
from memgit.gate.rules.claims import check_retractions, check_sources
from memgit.gate.rules.conflict_markers import check_conflict_markers
from memgit.gate.rules.duplicates import check_repeated_entries, check_repeated_headings
from memgit.gate.rules.front_matter import check_front_matter
from memgit.gate.rules.hidden_text import check_hidden_text
from memgit.gate.rules.host_front_matter import check_host_front_matter
from memgit.gate.rules.losses import check_mass_loss, check_protected
from memgit.gate.rules.new_secrets import check_secrets
from memgit.gate.rules.orphans import check_orphans
from memgit.gate.rules.paths import check_generated, check_layout, check_read_only
from memgit.model import Finding
from memgit.store.layouts import LISTED_ROLES, Role


class Stage(Flag):
    """A moment at which a change is judged."""

    JOB = auto()
    """A job's plan, which an error refuses. The other rules of `CHANGE` only warn a job; see `engine/gating.py`."""
    AGENT = auto()
    """What an agent wrote for `reflect`, before it becomes a plan."""
    CAPTURE = auto()
    """Outside edits that are being committed. It is too late to refuse, so an error is recorded in a trailer."""
    SYNC = auto()
    """What a merge did to this clone's memory. Every finding is a warning."""
    COMMIT = auto()
    """For `check` and the hooks: each commit by itself, or the one about to be made."""
    CHANGE = auto()
    """For `check` and the hooks: the uncommitted edits, or the two ends of a range."""
    STORE = auto()
    """For `check`: the whole store, as if one change had brought it all."""


class Fault(NamedTuple):
    """What a finding's code stands for, as the manual lists it. `level` is the one that a new fault has."""

    code: str
    level: str
    meaning: str


class Rule(NamedTuple):
    faults: Sequence[Fault]
    check: Callable[[Changeset], Iterable[Finding]]
    stages: Stage
    is_loss: bool = False
    """Text has gone. `check --restore` brings it back, and the violation stays open until then."""
    is_advice: bool = False
    """Its findings are warnings, unless the settings make them errors."""
    expected_of: tuple[str, ...] = ()
    """The ops of jobs that exist to do this, so that `check --range` does not hold it against their commits."""

    @property
    def codes(self) -> tuple[str, ...]:
        return tuple(fault.code for fault in self.faults)


def _check_recall_index(changeset: Changeset) -> Iterable[Finding]:
    # The rule lives with the format that it reads, and most writes need not load that.
    if not changeset.touches(Role.RECALL, Role.RECALL_INDEX):
        return ()
    from memgit.recall.consistency import check_index

    return check_index(changeset)


def _check_placeholders(changeset: Changeset) -> Iterable[Finding]:
    # Most changes only add, and need not load the words that this rule knows.
    for path in changeset.having(*LISTED_ROLES):
        if count_lines(changeset.before.text(path)) - count_lines(changeset.after.text(path)):
            from memgit.gate.rules.placeholders import check_placeholders

            return check_placeholders(changeset)
    return ()


def _check_mass_loss(changeset: Changeset) -> Iterator[Finding]:
    yield from check_mass_loss(changeset)
    if changeset.touches(Role.INSTRUCTIONS):
        from memgit.gate.rules.wiped_instructions import check_wipes

        yield from check_wipes(changeset)


def _check_links(changeset: Changeset) -> Iterator[Finding]:
    yield from check_links(changeset)
    if changeset.after.layout.first(Role.INSTRUCTIONS):
        from memgit.gate.rules.dead_imports import check_imports

        yield from check_imports(changeset)


_WRITTEN = Stage.JOB | Stage.CAPTURE
_STANDING = Stage.CHANGE | Stage.STORE

RULES = (
    # Jobs, captures and pushes search each version that git would store, with this rule's `find_new_secrets`.
    Rule(
        [Fault("secret", "error", "A memory file or its name holds a token, a key or a password.")],
        check_secrets,
        Stage.COMMIT | Stage.STORE,
    ),
    Rule(
        [Fault("outside-layout", "error", "A command would write a file that is not memory.")], check_layout, Stage.JOB
    ),
    Rule(
        [Fault("read-only", "error", "A file that the layout marks as read-only has changed.")],
        check_read_only,
        _WRITTEN | Stage.COMMIT,
        is_loss=True,
        expected_of=("undo", "restore"),
    ),
    Rule(
        [Fault("generated", "warning", "The host rebuilds this file, so a change to it may not last.")],
        check_generated,
        Stage.JOB,
    ),
    # A capture holds back what breaks this rule.
    Rule(
        [Fault("host-refuses", "error", "A change breaks the host's rules for front matter.")],
        check_host_front_matter,
        Stage.JOB | Stage.CHANGE,
    ),
    Rule(
        [Fault("source-missing", "error", "A `[source: ...]` tag names nothing in the logs, archives or history.")],
        check_sources,
        _WRITTEN | _STANDING,
    ),
    Rule(
        [Fault("over-budget", "warning; error at a hard cap", "A file is larger than its budget.")],
        check_budgets,
        _WRITTEN | _STANDING | Stage.SYNC,
    ),
    Rule(
        [Fault("log-deleted", "error", "A log was deleted, and no archive has its lines.")],
        check_deleted_logs,
        _WRITTEN | Stage.COMMIT,
        is_loss=True,
        expected_of=("undo", "prune"),
    ),
    Rule(
        [Fault("log-rewritten", "error", "A log lost or changed lines that no archive has.")],
        check_rewritten_logs,
        _WRITTEN | Stage.COMMIT,
        is_loss=True,
        expected_of=("undo",),
    ),
    Rule(
        [Fault("protected-removed", "error", "An entry marked `[rule]` or `[meta]` is gone.")],
        check_protected,
        _WRITTEN | Stage.COMMIT,
        is_loss=True,
        expected_of=("undo",),
    ),
    Rule(
        [Fault("mass-loss", "error", "Most of a file's entries, or of a folder's files, are gone.")],
        _check_mass_loss,
        _WRITTEN | Stage.COMMIT | Stage.AGENT | Stage.SYNC,
        is_loss=True,
        expected_of=("undo", "prune", "evict", "merge", "recall", "reflect", "skill"),
    ),
    Rule(
        [Fault("placeholder", "error", 'A line such as "the rest as before" stands where entries were.')],
        _check_placeholders,
        Stage.CAPTURE | Stage.COMMIT | Stage.AGENT,
        is_loss=True,
        expected_of=("undo", "recall", "reflect"),
    ),
    Rule(
        [Fault("conflict-marker", "error", "A file has git's conflict markers, or is unmerged.")],
        check_conflict_markers,
        Stage.CAPTURE | Stage.AGENT | _STANDING,
    ),
    Rule(
        [Fault("hidden-text", "error", "A line has characters that a model reads and a person cannot see.")],
        check_hidden_text,
        Stage.CAPTURE | Stage.AGENT | _STANDING,
    ),
    Rule(
        [Fault("retracted", "error", "An entry repeats a claim that `forget --retract` marked as false.")],
        check_retractions,
        Stage.CAPTURE | Stage.AGENT | _STANDING,
    ),
    Rule(
        [Fault("duplicate-heading", "warning; error in a hot file", "One heading stands twice under the same parent.")],
        check_repeated_headings,
        _STANDING,
    ),
    Rule(
        [Fault("duplicate-entry", "warning", "The same entry stands twice.")],
        check_repeated_entries,
        _STANDING,
        is_advice=True,
    ),
    Rule(
        [Fault("orphan-topic", "warning", "No index or other memory leads the agent to this topic file.")],
        check_orphans,
        _STANDING,
        is_advice=True,
    ),
    Rule(
        [Fault("dead-pointer", "warning", "An entry names or links to a file that is not there.")],
        _check_links,
        _STANDING,
        is_advice=True,
    ),
    Rule(
        [Fault("front-matter-lost", "warning", "A Claude Code note has lost its `name` or `description`.")],
        check_front_matter,
        Stage.CAPTURE | Stage.CHANGE,
        is_advice=True,
    ),
    Rule(
        [
            Fault("recall-duplicate", "error", "Two recall notes, or two lines of their index, have one number."),
            Fault("recall-missing", "error", "The index lists a recall note that is not there."),
            Fault("recall-orphan", "error", "The index does not list a recall note."),
        ],
        _check_recall_index,
        _STANDING,
    ),
)

REMARKS = (
    Fault("check-relaxed", "warning", "A change loosens these rules, or allows a secret."),
    Fault("no-memory", "warning", "No memory files were found, so nothing was checked."),
    Fault("not-checked", "warning", "The project's memory lies outside its repository, and needs a check of its own."),
    Fault("shallow", "warning", "The clone lacks history that a check needs."),
    Fault("limit", "warning", "A file is too large, or too deeply nested, to be checked."),
    Fault("encoding", "warning", "A file cannot be read as text."),
    Fault("not-fixed", "warning", "`--fix` or `--restore` left a fault as it was, and says why."),
)
"""What `check` says of its own work. No rule finds these, and no setting changes them."""


def rules_at(stages: Stage) -> list[Rule]:
    """Return the rules that apply at any of `stages`."""
    return [rule for rule in RULES if rule.stages & stages]


def codes_of(rules: Iterable[Rule]) -> list[str]:
    return [code for rule in rules for code in rule.codes]


def apply_rules(rules: Iterable[Rule], changeset: Changeset) -> list[Finding]:
    """Return what `rules` find in a change, less what the change has a waiver for."""
    findings = []
    for rule in rules:
        for finding in rule.check(changeset):
            if not changeset.waivers.covers(finding):
                findings.append(finding)
    return findings


def rule_for(code: str) -> Rule:
    return next(rule for rule in RULES if code in rule.codes)


LOSS_CODES = frozenset(codes_of(rule for rule in RULES if rule.is_loss))
WRECK_CODES = ("mass-loss", "placeholder", "log-deleted")
"""The losses that can be large enough to be looked for in commits that plain git made."""
