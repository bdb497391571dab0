"""`verify`: which entries a user named, and what they are told of each."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from memgit.commands.coverage import describe_no_memory
from memgit.commands.naming import Namer, select_to_change, select_to_read
from memgit.commands.tracing import Tracer
from memgit.commands.verify.checked import plan_keeping
from memgit.commands.verify.examining import Examination, Examiner, default_entries, open_statements
from memgit.commands.verify.verdicts import Citation, Conclusion, Verdict, tally
from memgit.engine.judging import Judging, has_judge, run_judged
from memgit.engine.outcome import Outcome, empty_outcome
from memgit.engine.plan import Plan
from memgit.engine.workspace import Workspace
from memgit.errors import UsageError
from memgit.formats.entries import is_protected
from memgit.model import Entry, Finding, Result
from memgit.remedies import Command
from memgit.store.garbled import find_garbled
from memgit.store.layouts import LISTED_ROLES, LOADED_ROLES, Role
from memgit.store.selection import find_path
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class VerifiedEntry(Entry):
    """`fix` is the command that puts it right. Only an entry whose finding is `certain` has one."""

    verdict: Verdict
    certain: bool
    reason: str
    fix: str | None
    evidence: tuple[Citation, ...]
    name: str = field(repr=False)
    """What a command takes to mean this very entry."""
    command: Command | None = field(default=None, repr=False, compare=False)
    """`fix`, as a value."""
    correction: str | None = field(default=None, repr=False, compare=False)
    """The text that `fix` gives it, or "" if that removes it."""
    is_instruction: bool = field(default=False, repr=False, compare=False)

    @property
    def is_fault(self) -> bool:
        """Whether it fails a strict run."""
        is_stale = self.verdict is Verdict.STALE and self.certain
        return is_stale or self.verdict in (Verdict.BROKEN, Verdict.UNSUPPORTED)


@dataclass(frozen=True)
class VerifyResult(Result):
    """`entries` are in their files' order. `ok` is false if one is `broken`, `unsupported` or certainly `stale`,
    or if no memory was found."""

    entries: tuple[VerifiedEntry, ...]
    counts: dict[str, int]
    ok: bool


def verify(
    workspace: Workspace,
    target: str | None,
    project: Path | None,
    keep: Sequence[str],
    judging: Judging | None,
    dry_run: bool,
) -> VerifyResult:
    if keep and target is not None:
        raise UsageError("usage", "--keep names its own entry; nothing changed", "leave out the other argument")
    if keep and judging and (judging.questions or judging.answers):
        raise UsageError("usage", "--keep asks no questions; nothing changed", "leave out --questions and --answers")
    snapshot = workspace.snapshot()
    if keep:
        from memgit.engine.pipeline import run_job

        outcome = run_job(workspace, lambda plan: _keep(workspace, plan, keep, project), dry_run=dry_run)
        examinations, snapshot = outcome.value
        return _describe(workspace, snapshot, outcome.result, examinations, [one.conclusion for one in examinations])

    tracer = Tracer.at(workspace, snapshot=snapshot)
    examiner = Examiner(workspace, tracer, project, open_statements(tracer))
    examinations = examiner.examine(_select(workspace, tracer, target))
    judged = _judge(workspace, examinations, judging)
    remarks = [*(_find_unread(workspace, snapshot) if target is None else ()), *_find_cut_history(workspace, examiner)]
    result = replace(
        judged.result, run="", dry_run=dry_run, findings=(*judged.result.findings, *remarks), captured=None
    )
    return _describe(workspace, snapshot, result, examinations, judged.value)


def worst_first(entries: Iterable[VerifiedEntry]) -> list[VerifiedEntry]:
    return sorted(entries, key=lambda entry: (list(Verdict).index(entry.verdict), not entry.certain))


def count_possibly_stale(entries: Iterable[VerifiedEntry]) -> int:
    return sum(entry.verdict is Verdict.STALE and not entry.certain for entry in entries)


def _select(workspace: Workspace, tracer: Tracer, target: str | None) -> Sequence[Entry]:
    if target is None:
        return default_entries(tracer.snapshot)
    snapshot = tracer.snapshot
    name = _within_store(workspace, target)
    if path := find_path(snapshot, name):
        return snapshot.document(path).entries
    folder = "" if name == "." else f"{name}/"
    if target.strip() and (in_folder := [path for path in snapshot.paths(*LISTED_ROLES) if path.startswith(folder)]):
        return [entry for entry in snapshot.entries(*LISTED_ROLES) if entry.path in in_folder]
    return [select_to_read(workspace, tracer, target).entry]


def _within_store(workspace: Workspace, target: str) -> str:
    """Spell a path from the store's root, if it is absolute and lies there."""
    path = Path(os.path.realpath(target) if Path(target).is_absolute() and "\0" not in target else target)
    return (path.relative_to(workspace.root) if path.is_relative_to(workspace.root) else path).as_posix()


def _keep(
    workspace: Workspace, plan: Plan, queries: Sequence[str], project: Path | None
) -> tuple[list[Examination], Snapshot]:
    entries = list(dict.fromkeys(select_to_change(workspace, plan.snapshot, query).entry for query in queries))

    def examine() -> list[Examination]:
        tracer = Tracer.at(workspace, snapshot=plan.snapshot)
        return Examiner(workspace, tracer, project, open_statements(tracer)).examine(entries)

    for examination in examine():
        plan_keeping(plan, examination.entry, examination.findings)
    return examine(), plan.snapshot


def _judge(
    workspace: Workspace, examinations: Sequence[Examination], judging: Judging | None
) -> Outcome[list[Conclusion]]:
    """The answers change only what is reported, so the job always runs dry."""
    if not has_judge(workspace, judging):
        return Outcome(empty_outcome("", dry_run=True).result, [one.conclusion for one in examinations])
    from memgit.commands.verify.questions import judge_findings

    return run_judged(workspace, lambda plan: judge_findings(plan, examinations, workspace.repo), judging, dry_run=True)


def _find_unread(workspace: Workspace, snapshot: Snapshot) -> Iterator[Finding]:
    """Say what could not be looked at, since silence would pass for health."""
    if snapshot.layout.topics_are_memories:
        yield from find_garbled(snapshot, Role.TOPIC)
    yield from find_garbled(snapshot, Role.INSTRUCTIONS)
    if not snapshot.paths(*LOADED_ROLES) and not default_entries(snapshot):
        yield replace(describe_no_memory(workspace, snapshot), level="error")


def _find_cut_history(workspace: Workspace, examiner: Examiner) -> Iterator[Finding]:
    repos = {repo.top: repo for repo in (examiner.project and examiner.project.repo, workspace.repo) if repo}
    for top, repo in repos.items():
        if repo.is_shallow:
            message = f"history is cut short in {top}, so an entry's age or what the project lost may be unknown"
            yield Finding("shallow", "warning", None, None, message, repo.deepen_hint)


def _describe(
    workspace: Workspace,
    snapshot: Snapshot,
    result: Result,
    examinations: Sequence[Examination],
    conclusions: Sequence[Conclusion],
) -> VerifyResult:
    entries = describe_examined(workspace, snapshot, examinations, conclusions)
    counts = tally(entry.verdict for entry in entries)
    has_error = any(finding.level == "error" for finding in result.findings)
    is_ok = not has_error and not any(entry.is_fault for entry in entries)
    return VerifyResult(**vars(result), entries=tuple(entries), counts=counts, ok=is_ok)


def describe_examined(
    workspace: Workspace, snapshot: Snapshot, examinations: Sequence[Examination], conclusions: Sequence[Conclusion]
) -> list[VerifiedEntry]:
    name_of = Namer(workspace, snapshot)
    entries = []
    for (entry, *_), conclusion in zip(examinations, conclusions, strict=True):
        name = name_of(entry) if conclusion.verdict.needs_attention else entry.id
        command = _fix_for(snapshot, entry, name, conclusion)
        if command and workspace.repo is None:
            command = Command("memgit", "init").and_then(command)
        fix = command.render(workspace.folder_for_commands()) if command else None
        verdict, reason, evidence, *_ = conclusion
        entries.append(
            VerifiedEntry(
                **vars(entry),
                verdict=verdict,
                certain=bool(fix),
                reason=reason,
                fix=fix,
                evidence=evidence,
                name=name,
                command=command,
                correction=conclusion.correction if command else None,
                is_instruction=snapshot.is_instructions(entry.path),
            )
        )
    return entries


def _fix_for(snapshot: Snapshot, entry: Entry, name: str, conclusion: Conclusion) -> Command | None:
    correction = conclusion.correction
    if correction is None or is_protected(entry) or snapshot.role(entry.path) not in LISTED_ROLES:
        return None
    # A control character is printed as another, so the command would change more than it says.
    if not "".join(correction.split()).isprintable():
        return None
    deciding = conclusion.evidence[0].ref if conclusion.verdict is Verdict.STALE else None
    if not correction:
        return Command("memgit", "forget", name, "--reason", f"finished, says {deciding}")
    grounds = ["--source", deciding] if deciding else _renames_as_reason(conclusion)
    if correction.startswith("-"):
        return Command("memgit", "edit", *grounds, "--", name, correction)
    return Command("memgit", "edit", name, correction, *grounds)


def _renames_as_reason(conclusion: Conclusion) -> list[str]:
    """As a source, a commit would be written into the file as a tag, and would displace the entry's own origin."""
    if conclusion.verdict is not Verdict.BROKEN or not conclusion.evidence:
        return []
    return ["--reason", f"renamed in {', '.join(citation.ref for citation in conclusion.evidence)}"]
