"""What is wrong with the store, in a few plain sentences, and what to do next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memgit.commands.resolve.conflicts import Conflict
from memgit.commands.verify.examining import default_entries
from memgit.commands.verify.verdicts import Verdict
from memgit.gate.registry import LOSS_CODES
from memgit.messages import counted, located
from memgit.model import Finding
from memgit.report.entries import ReportedEntry
from memgit.report.findings import ReportedFinding
from memgit.report.sizes import Size
from memgit.store.layouts import Unit
from memgit.store.snapshot import Snapshot

_LEVELS = ("error", "warning", "note")
_OVER_BUDGET = "over-budget"


@dataclass(frozen=True)
class Problem:
    """One kind of thing that is wrong, `count` times over. `level` is `error`, `warning` or `note`.

    `kind` is `budget`, `conflicts`, `verdict:NAME` or `finding:CODE`. `next` says what to do, with any command in
    backticks. `command` shows the same in a terminal, and changes nothing.
    """

    level: str
    kind: str
    count: int
    text: str
    next: str
    command: str | None


class _Wording(NamedTuple):
    """What is said of one and of several. Without `next`, a finding's own advice is given."""

    one: str
    several: str
    next: str = ""

    def of(self, count: int) -> str:
        return f"{count:,} {self.one if count == 1 else self.several}"


_CERTAINLY_STALE = _Wording(
    "entry is stale", "entries are stale", "A later log says otherwise. Read it, and paste the fix beside each."
)
_VERDICTS = {
    Verdict.STALE: _Wording(
        "entry is possibly stale",
        "entries are possibly stale",
        "Later evidence seems to say otherwise. Read it, and correct what no longer holds.",
    ),
    Verdict.BROKEN: _Wording(
        "entry is broken",
        "entries are broken",
        "Each names something that the project no longer has. Correct the name, or remove the entry.",
    ),
    Verdict.UNSUPPORTED: _Wording(
        "entry is unsupported",
        "entries are unsupported",
        "The source that each cites is missing, or says otherwise. Compare them, and correct what is wrong.",
    ),
    Verdict.UNTRUSTED: _Wording(
        "entry is untrusted",
        "entries are untrusted",
        "Each gives an order that may not be yours. See where it came from, and remove it unless you asked for it.",
    ),
    Verdict.AGED: _Wording(
        "entry is aged",
        "entries are aged",
        "Each was written for a time that has passed. Update or remove what no longer holds.",
    ),
}
_CERTAIN_CONFLICTS = _Wording(
    "pair of entries contradict each other",
    "pairs of entries contradict each other",
    "Read the evidence, and keep the side that is right. Where none is recommended, `memgit resolve --help` says how.",
)
_POSSIBLE_CONFLICTS = _Wording(
    "pair of entries may contradict each other",
    "pairs of entries may contradict each other",
    "Read both sides. If both hold, mark the pair as compatible.",
)
_RESTORE = "Restore what was lost with the command beside each finding."
_TIDY = "Each finding says how to mend it."
_FINDINGS = {
    "dead-pointer": _Wording("link leads nowhere", "links lead nowhere", "Correct each link, or remove it."),
    "orphan-topic": _Wording(
        "topic file is in no index, so an agent will not find it",
        "topic files are in no index, so an agent will not find them",
        _TIDY,
    ),
    "duplicate-entry": _Wording("entry repeats another", "entries repeat others", _TIDY),
    "duplicate-heading": _Wording("heading is there twice", "headings are there twice", _TIDY),
    "front-matter-lost": _Wording("note has lost its front matter", "notes have lost their front matter", _TIDY),
    "source-missing": _Wording(
        "source that an entry cites cannot be found",
        "sources that entries cite cannot be found",
        "Correct each source tag.",
    ),
    "secret": _Wording(
        "line seems to hold a secret", "lines seem to hold secrets", "Revoke each real one, and take it out of memory."
    ),
    "retracted": _Wording(
        "entry repeats a claim that was retracted",
        "entries repeat claims that were retracted",
        "Remove each, unless it is true after all.",
    ),
    "hidden-text": _Wording("line has text that only an agent sees", "lines have text that only an agent sees"),
    "conflict-marker": _Wording("marker of a git conflict is left", "markers of git conflicts are left"),
    "mass-loss": _Wording("change lost much of the memory", "changes lost much of the memory", _RESTORE),
    "placeholder": _Wording(
        "placeholder took the place of entries", "placeholders took the place of entries", _RESTORE
    ),
    "protected-removed": _Wording("protected entry was removed", "protected entries were removed", _RESTORE),
    "log-rewritten": _Wording("log has lost lines", "logs have lost lines", _RESTORE),
    "log-deleted": _Wording("log was deleted", "logs were deleted", _RESTORE),
    "read-only": _Wording("read-only file was changed", "read-only files were changed", _RESTORE),
}


def summarise(
    snapshot: Snapshot,
    sizes: Sequence[Size],
    entries: Sequence[ReportedEntry],
    conflicts: Sequence[Conflict],
    findings: Sequence[ReportedFinding],
) -> list[Problem]:
    """Return the worst first. Of one level, a loss comes first, since it may be the cause of the rest."""
    losses = [finding for finding in findings if finding.code in LOSS_CODES]
    others = [finding for finding in findings if finding.code not in (*LOSS_CODES, _OVER_BUDGET)]
    problems = [
        *_of_findings(losses),
        *_of_budgets(sizes, [finding for finding in findings if finding.code == _OVER_BUDGET]),
        *_of_verdicts(snapshot, entries),
        *_of_conflicts(conflicts),
        *_of_findings(others),
    ]
    return sorted(problems, key=lambda problem: _LEVELS.index(problem.level))


def _of_budgets(sizes: Sequence[Size], findings: Sequence[Finding]) -> Iterator[Problem]:
    """A limit that `check` passes over, as it does one that is only advice, gives a note."""
    findings_by_budget = {finding.key: finding for finding in findings}
    groups: dict[tuple[str, str, int, str], list[Size]] = defaultdict(list)
    for size in sizes:
        if size.used <= size.limit:
            continue
        finding = findings_by_budget.get((size.path, size.unit))
        if finding is None:
            level, advice = "note", "nothing enforces this limit, but a shorter file costs the agent less"
        else:
            level = "error" if size.not_loaded or size.blocks_writes else finding.level
            advice = finding.fix or "shorten it"
        groups[level, size.unit, size.limit, advice].append(size)
    for (level, *_, advice), group in groups.items():
        yield Problem(level, "budget", len(group), _describe_excess(group), _sentence(advice), "memgit status")


def _describe_excess(sizes: Sequence[Size]) -> str:
    first = sizes[0]
    is_one = len(sizes) == 1
    files = first.path if is_one else counted(len(sizes), "file")
    if first.unit == Unit.LINE_LENGTH:
        return f"{files} {'has a line' if is_one else 'have lines'} over the limit of {first.limit:,} characters"
    text = f"{files} {'is over its' if is_one else 'are over their'} limit of {first.limit:,} {first.unit}"
    if cut_off := sum(len(size.not_loaded) for size in sizes):
        text += f", so the agent does not see {counted(cut_off, 'entry')}"
    elif first.blocks_writes:
        text += ", so the agent cannot add an entry"
    return text


def _of_verdicts(snapshot: Snapshot, entries: Sequence[ReportedEntry]) -> Iterator[Problem]:
    """Most topic files are history, in which an old value is in its right place. They alone give only a note."""
    current = {entry.where for entry in default_entries(snapshot)}
    groups: dict[tuple[Verdict, bool], list[ReportedEntry]] = defaultdict(list)
    for entry in entries:
        groups[entry.verdict, entry.verdict is Verdict.STALE and entry.certain].append(entry)

    for verdict, is_certain in [(Verdict.STALE, True), *((verdict, False) for verdict in _VERDICTS)]:
        group = groups[verdict, is_certain]
        if not group:
            continue
        wording = _CERTAINLY_STALE if is_certain else _VERDICTS[verdict]
        text = wording.of(len(group))
        level = _level_of(verdict, is_certain)
        in_topics = sum(entry.where not in current for entry in group)
        if in_topics == len(group):
            level, text = "note", f"In topic files, {text}"
        elif in_topics:
            text += f", {in_topics:,} of them in topic files"
        command = "memgit verify ." if in_topics else "memgit verify"
        yield Problem(level, f"verdict:{verdict}", len(group), text, wording.next, command)


def _level_of(verdict: Verdict, is_certain: bool) -> str:
    """An error is what fails `verify --strict`."""
    if is_certain or verdict in (Verdict.BROKEN, Verdict.UNSUPPORTED):
        return "error"
    return "note" if verdict is Verdict.AGED else "warning"


def _of_conflicts(conflicts: Sequence[Conflict]) -> Iterator[Problem]:
    certain = sum(conflict.certain for conflict in conflicts)
    parts = (("error", _CERTAIN_CONFLICTS, certain), ("note", _POSSIBLE_CONFLICTS, len(conflicts) - certain))
    for level, wording, count in parts:
        if count:
            yield Problem(level, "conflicts", count, wording.of(count), wording.next, "memgit resolve --dry-run")


def _of_findings(findings: Sequence[ReportedFinding]) -> Iterator[Problem]:
    groups: dict[str, list[ReportedFinding]] = defaultdict(list)
    for finding in findings:
        groups[finding.code].append(finding)

    for code, group in groups.items():
        first = min(group, key=lambda finding: _LEVELS.index(finding.level))
        advice = _sentence(first.fix or "read the finding below")
        if wording := _FINDINGS.get(code):
            text = wording.of(len(group))
            if code in LOSS_CODES and first.path and all(finding.path == first.path for finding in group):
                text += f" ({first.path})"
            yield Problem(first.level, f"finding:{code}", len(group), text, wording.next or advice, "memgit check")
        else:
            yield Problem(first.level, f"finding:{code}", len(group), _describe_first(first, len(group)), advice, None)


def _describe_first(finding: Finding, count: int) -> str:
    text = located(finding) if finding.path else _capitalised(finding.message)
    return text if count == 1 else f"{text}, and {count - 1:,} more like it"


def _sentence(advice: str) -> str:
    return f"{_capitalised(advice).removesuffix('.')}."


def _capitalised(text: str) -> str:
    """A first word that is a path or a setting stays as it is."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].isalpha() else text
