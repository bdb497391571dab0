"""The findings of `check` for a page, which is read elsewhere and later, each with the command that mends it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from memgit.commands.check.command import find_violations
from memgit.commands.check.fixes import plan_fixes
from memgit.commands.check.front_matter import plan_front_matter
from memgit.commands.check.repairs import plan_restore
from memgit.commands.coverage import NO_MEMORY, NOT_CHECKED, find_no_memory
from memgit.commands.memories.removing import without_entry
from memgit.commands.naming import Namer
from memgit.commands.offer_maker import INIT, OfferMaker, describe_removal
from memgit.commands.offers import Offer
from memgit.commands.tracing import Tracer
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import MemgitError
from memgit.gate.changeset import Violation
from memgit.gate.levels import read_levels
from memgit.gate.registry import LOSS_CODES
from memgit.gate.restoring import CHECK_FIX, CHECK_RESTORE
from memgit.gate.rules.duplicates import repeated_entries, repeated_headings
from memgit.gate.rules.orphans import orphan_topics
from memgit.messages import counted, quoted
from memgit.model import Entry, Finding
from memgit.projects.nearby import find_nearby
from memgit.remedies import Command, Remedy, for_folder
from memgit.secrets import hide_secrets
from memgit.store.diff import entries_in
from memgit.store.layouts import Role
from memgit.store.selection import select_line

_TIDIED_CODES = ("duplicate-heading", "duplicate-entry", "orphan-topic", "front-matter-lost")
_MAX_STEPS_NAMED = 4


@dataclass(frozen=True)
class ReportedFinding(Finding):
    """It has an `offer` if it is certain, and one command mends it."""

    offer: Offer | None = field(kw_only=True)


def describe_findings(
    workspace: Workspace, tracer: Tracer, maker: OfferMaker, checked: Sequence[Finding]
) -> list[ReportedFinding]:
    """Add what limits the report itself to the `checked` findings."""
    findings = list(checked)
    if not any(finding.code == NO_MEMORY for finding in findings):
        findings += find_no_memory(workspace, tracer.snapshot)
    findings = _noting_other_stores(workspace, findings)
    findings += _limits_of_history(workspace, tracer)
    # The page names no record's file.
    findings += [replace(problem, path=None) for problem in workspace.find_unread_conversations()]

    mender = _Mender(workspace, maker)
    reported = []
    for finding in findings:
        fix = mender.advice_for(finding)
        reported.append(ReportedFinding(**vars(replace(finding, fix=fix)), offer=mender.offer_for(finding)))
    return reported


def _noting_other_stores(workspace: Workspace, findings: list[Finding]) -> list[Finding]:
    """A page is of one store, but `verify` reads all of a project's. Their folders may be private, and go unnamed."""
    nearby = find_nearby(workspace, workspace.root)
    others = [store for store in nearby if store.has_memory and store.root != workspace.root]
    if not others:
        return findings
    message = f"this report leaves out {counted(len(others), 'other store')} of the project"
    if any(store.is_private for store in others):
        message += ": Claude Code's private memory" if len(others) == 1 else ", among them Claude Code's private memory"
    fix = Remedy(Command("memgit", "status"), " names each store's folder; write a report there too")
    rest = [finding for finding in findings if finding.code != NO_MEMORY]
    is_page_empty = len(rest) < len(findings)
    return [*rest, Finding(NOT_CHECKED, "warning" if is_page_empty else "note", None, None, message, fix)]


def _limits_of_history(workspace: Workspace, tracer: Tracer) -> list[Finding]:
    if workspace.repo and workspace.repo.is_shallow:
        message = "this clone's history is cut short, so ages, sizes and changes go back only as far as it does"
        return [Finding("shallow", "warning", None, None, message, workspace.repo.deepen_hint)]
    if tracer.commit is None:
        return [Finding("no-history", "note", None, None, "there is no history yet", Remedy("run ", INIT))]
    return []


class _Mender:
    """Plans each repair and throws the plan away, so that an offer says what it would really do."""

    def __init__(self, workspace: Workspace, maker: OfferMaker) -> None:
        self._workspace = workspace
        self._maker = maker
        self._snapshot = maker.snapshot
        self._name_of = Namer(workspace, maker.snapshot)
        self._restorations: dict[str | None, Offer | None] = {}

    def advice_for(self, finding: Finding) -> str | None:
        """Return the finding's `fix`, without a command that could fail or do harm when it is pasted later."""
        if finding.fix is None:
            return None
        if finding.code in LOSS_CODES and self._workspace.repo:
            # The `git restore` of `check` would overwrite whatever is written after the page.
            restore = self._restore_command(self._file_to_restore(finding))
            accept = Command("memgit", "check", "--accept")
            advice: str = Remedy("restore it with ", restore, "; if it was meant, ", accept, " records that")
        elif finding.code == "duplicate-entry" and not self._can_follow_advice(finding):
            advice = "if both mean the same, remove one of them"
        else:
            advice = finding.fix
        advice = for_folder(advice, None)
        is_changed_by_hiding = hide_secrets(advice, self._snapshot.allowed_secrets()) != advice
        return None if is_changed_by_hiding and "`" in advice else advice

    def offer_for(self, finding: Finding) -> Offer | None:
        try:
            if finding.code in LOSS_CODES:
                return self._offer_restoring(self._file_to_restore(finding))
            if finding.code in _TIDIED_CODES:
                return self._offer_tidying() if self._is_tidied(finding) else None
            if finding.code == "retracted":
                return self._offer_forgetting(finding)
        except MemgitError:
            # The command would fail in the same way.
            return None
        return None

    def _new_plan(self) -> Plan:
        return Plan(self._snapshot, self._workspace.now, held=self._maker.held)

    def _entry_at(self, finding: Finding) -> Entry:
        return select_line(self._snapshot, finding.path or "", finding.line or 0).entry

    def _can_follow_advice(self, repeat: Finding) -> bool:
        if CHECK_FIX.render() in for_folder(repeat.fix or "", None):
            return self.offer_for(repeat) is not None
        entry = self._entry_at(repeat)
        return self._maker.can_change(entry, self._name_of.place_of(entry))

    def _file_to_restore(self, loss: Finding) -> str | None:
        """Return None for a loss of several files."""
        is_one_file = loss.code != "log-deleted" and loss.path and self._snapshot.rule(loss.path)
        return loss.path if is_one_file else None

    def _restore_command(self, file: str | None) -> Command:
        return Command(*CHECK_RESTORE.runs[0], "--file", file) if file else CHECK_RESTORE

    @cached_property
    def _violations(self) -> list[Violation]:
        return find_violations(self._workspace, self._snapshot)

    def _offer_restoring(self, file: str | None) -> Offer | None:
        if file not in self._restorations:
            plan = self._new_plan()
            plan_restore(plan, self._violations, file)
            self._restorations[file] = self._describe_restoring(plan, file) if plan.steps else None
        return self._restorations[file]

    def _describe_restoring(self, plan: Plan, file: str | None) -> Offer | None:
        paths = list(dict.fromkeys(path for step in plan.steps for path in step.writes))
        effect = f"Puts back what {paths[0] if len(paths) == 1 else f'{len(paths):,} files'} lost"
        is_overwritten = any(self._snapshot.role(path) is Role.READ_ONLY for path in paths)
        gone = _entries_removed_by(plan, paths)
        if is_overwritten:
            effect += ", and takes back every other change to a read-only file"
        elif gone:
            effect += f", in place of {quoted(gone[0].text)}{f' and {len(gone) - 1:,} more' if gone[1:] else ''}"
        else:
            effect += ", and keeps what was written since"
        return self._maker.to_write(self._restore_command(file), f"{effect}.", removes=is_overwritten or bool(gone))

    @cached_property
    def _tidying(self) -> Plan:
        plan = self._new_plan()
        plan_front_matter(self._workspace, plan)
        plan_fixes(self._workspace, plan, read_levels(self._snapshot.settings).off)
        return plan

    @cached_property
    def _orphans_left(self) -> set[str]:
        return set(orphan_topics(self._tidying.snapshot))

    def _is_tidied(self, finding: Finding) -> bool:
        path = finding.path or ""
        tidied = self._tidying.snapshot
        if finding.code == "orphan-topic":
            return path not in self._orphans_left
        if tidied.read(path) == self._snapshot.read(path):
            return False
        if finding.code == "duplicate-heading":
            return not any(repeated_headings(tidied.document(path)))
        if finding.code == "duplicate-entry":
            repeats = repeated_entries(tidied.document(path), across_sections=tidied.role(path) is Role.HOT)
            return all(repeat.id not in finding.key for _, repeat in repeats)
        return True

    def _offer_tidying(self) -> Offer | None:
        steps = self._tidying.steps
        subjects = [step.subject for step in steps[:_MAX_STEPS_NAMED]]
        if rest := steps[_MAX_STEPS_NAMED:]:
            subjects.append(f"and {len(rest):,} more of the kind")
        effect = f"Makes every repair that needs no judgement: {'; '.join(subjects)}."
        return self._maker.to_write(CHECK_FIX, effect, removes=any(step.op == "merge" for step in steps))

    def _offer_forgetting(self, finding: Finding) -> Offer | None:
        """An entry that only contains a retracted claim may say true things too."""
        entry = self._entry_at(finding)
        name = self._name_of(entry)
        if entry.id not in finding.key or not self._maker.can_change(entry, name):
            return None
        writes = without_entry(self._snapshot, entry)
        effect = f"{describe_removal(quoted(entry.text), entry, writes)}."
        return self._maker.to_write(Command("memgit", "forget", name), effect, removes=True)


def _entries_removed_by(plan: Plan, paths: Sequence[str]) -> list[Entry]:
    left = Counter(entry.id for entry in entries_in(plan.snapshot, paths))
    return [entry for entry in entries_in(plan.start, paths) if not left[entry.id]]
