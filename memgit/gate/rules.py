"""The list of rules, and the verdict on a plan."""

from collections.abc import Iterable

from memgit.engine.plan import Step
from memgit.errors import RefusedError
from memgit.gate import content, damage, losses
from memgit.gate.levels import read_levels
from memgit.gate.review import Review, Rule
from memgit.messages import listing
from memgit.model import Finding

RULES: tuple[Rule, ...] = (
    content.check_paths,
    content.check_sources,
    content.check_budgets,
    losses.check_logs,
    losses.check_protected,
    losses.check_mass_loss,
)


def find_violations(review: Review) -> list[Finding]:
    """Judge a job's plan. No setting relaxes these rules, and none of them is a matter of style."""
    return [finding for rule in RULES for finding in rule(review)]


def find_outside_violations(review: Review) -> list[Finding]:
    """Judge an edit that memgit did not make, at the levels that the store's settings give."""
    found = [*find_violations(review), *damage.check_conflict_markers(review), *damage.check_retractions(review)]
    return read_levels(review.after.settings).apply(found)


def without_waived(findings: Iterable[Finding], steps: Iterable[Step]) -> list[Finding]:
    """Drop what a step was allowed to do, in a file it writes or a folder above one."""
    waived = {(code, path) for step in steps for code in step.waives for path in step.writes}
    return [
        finding
        for finding in findings
        if not any(
            code == finding.code and (finding.path in (path, ".") or path.startswith(f"{finding.path}/"))
            for code, path in waived
        )
    ]


def refuse_errors(findings: Iterable[Finding]) -> None:
    """Raise one error that names every violation."""
    errors = list(dict.fromkeys(finding for finding in findings if finding.level == "error"))
    if errors:
        rows = [f"{e.path}{f':{e.line}' if e.line else ''}: {e.message}" for e in errors]
        message = f"{rows[0]}; nothing changed" if len(rows) == 1 else listing("refused; nothing changed", rows)
        raise RefusedError(errors[0].code, message, *dict.fromkeys(e.fix or "" for e in errors[:10]))
