"""Asking a judge about the findings that words alone leave uncertain."""

from collections.abc import Sequence

from memgit.commands.verify.examining import Examination
from memgit.commands.verify.verdicts import Conclusion, Verdict
from memgit.conversations.sharing import SETTING, Outlet, for_outlet
from memgit.engine.plan import Plan
from memgit.git.repo import Repo
from memgit.messages import counted, excerpt_about, place_by_heading, safe_excerpt
from memgit.model import Entry
from memgit.secrets import hide_secrets

_MAX_SHOWN_ENTRY_CHARS = 1200
_MAX_SHOWN_LINE_CHARS = 700
_PROMPT = (
    "This entry of an agent's memory may no longer be true. It is shown with the finding against it, and the lines "
    "behind that. A plan, an echo of memory or a report about another thing overtakes nothing, and a record of a "
    "past event stays true."
)
_CHOICES = {
    "outdated": "The finding is right: something that the entry asserts is no longer true.",
    "current": "The finding is wrong: the entry still holds.",
    "unsure": "These lines do not tell.",
}


def judge_findings(plan: Plan, examinations: Sequence[Examination], repo: Repo | None) -> list[Conclusion]:
    """Return each entry's conclusion, as the answers so far leave it."""
    conclusions = []
    private = 0
    for examination in examinations:
        finding = examination.conclusion
        is_open = finding.verdict.needs_attention and finding.correction is None
        # Without its lines, a judge could only guess.
        is_private = is_open and for_outlet(finding.evidence, repo, Outlet.JUDGES) != finding.evidence
        private += is_private
        conclusions.append(_judged(plan, examination.entry, finding) if is_open and not is_private else finding)
    if private:
        message = f"conversations are private, so the judge was not asked about {counted(private, 'finding')}"
        plan.report("private-evidence", message, level="note", fix=f"to allow it, add `judges` to git config {SETTING}")
    return conclusions


def _judged(plan: Plan, entry: Entry, finding: Conclusion) -> Conclusion:
    evidence = {
        "entry": safe_excerpt(entry.text, _MAX_SHOWN_ENTRY_CHARS),
        "where": place_by_heading(entry.path, entry.section),
        "finding": safe_excerpt(f"{finding.verdict}: {finding.reason}", _MAX_SHOWN_LINE_CHARS),
        "lines": [
            f"{citation.ref}: {excerpt_about(hide_secrets(line), finding.reason, _MAX_SHOWN_LINE_CHARS)}"
            for citation in finding.evidence
            for line in citation.lines
        ],
    }
    answer = plan.ask("verify", _PROMPT, _CHOICES, evidence, context={"today": str(plan.today)})
    if answer is None or answer.choice == "unsure":
        return finding
    if answer.choice == "outdated":
        return finding._replace(reason=f"{finding.reason}, and the judge agrees")
    return Conclusion(Verdict.UNKNOWN, f"the judge finds that it still holds, and rejects this: {finding.reason}")
