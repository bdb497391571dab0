"""Asking a judge for the short line that stays behind when a long entry moves, and checking that it is safe."""

from memgit.commands.labels import missing_identifiers
from memgit.commands.verify.progress import find_statuses
from memgit.engine.plan import Plan
from memgit.formats.entries import read_stamp
from memgit.formats.short_lines import cells_of, longest_cell, short_line
from memgit.messages import quoted, safe_excerpt
from memgit.model import Answer, Entry, Kind
from memgit.secrets import find_secrets
from memgit.text.cautions import Force, find_cautions, find_lost_cautions
from memgit.text.grounding import find_ungrounded
from memgit.upkeep.judge_text import draws_on, own_words

MAX_SUMMED_CHARS = 4000
"""Nobody can sum up an entry without seeing all of it."""

_SUMMARY_CHARS = 150
_PROMPT = (
    "This entry is too long for the index, so its full text can move to a topic file. What one line should stay "
    "behind? It must be true by itself, and keep each warning, condition, denial and status in the entry's own words. "
    "For a table row, sum up its longest cell only."
)
_CHOICES = {
    "summary": "Give one item whose `text` is that line, within `max_characters`.",
    "cut": "No such line is possible, or you are unsure. The entry stays whole, or leaves only its name behind.",
}


def ask_summary(plan: Plan, entry: Entry) -> Answer | None:
    max_chars = _SUMMARY_CHARS // 2 if entry.kind is Kind.ROW else _SUMMARY_CHARS
    evidence = {"entry": safe_excerpt(entry.text, MAX_SUMMED_CHARS), "max_characters": max_chars}
    return plan.ask("summary", _PROMPT, _CHOICES, evidence)


def summed_up(plan: Plan, entry: Entry, answer: Answer, topic: str, max_chars: int) -> str | None:
    """Return the short line with the judge's words. Return None if it gave none, or, with a report, unsafe ones."""
    if answer.choice != "summary" or not answer.items:
        return None
    summary = own_words(answer.items[0].text)
    detail = longest_cell(entry) if entry.kind is Kind.ROW else read_stamp(entry.text).body
    problem = _check_additions(summary, entry) or _check_omissions(summary, detail)
    if entry.kind is Kind.ROW:
        other_cells = [cell for cell in cells_of(entry) if cell != detail]
        if missing := missing_identifiers(detail, " ".join([summary, *other_cells])):
            summary += f"; {', '.join(missing)}"
    line = short_line(entry, summary, topic)
    if not problem and len(line) > max_chars:
        problem = "is too long"
    if not problem:
        return line
    plan.report("answer-rejected", f"the judge's summary of {entry.id} {problem}, so it is not used", path=entry.path)
    return None


def _check_additions(summary: str, entry: Entry) -> str | None:
    is_invented = not draws_on(summary, entry.text) or find_ungrounded(summary, entry.text)
    has_new_status = not _statuses(summary) <= _statuses(entry.text)
    has_new_denial = _denies(summary) and not _denies(entry.text)
    if is_invented or has_new_status or has_new_denial or not summary.isprintable() or find_secrets(summary):
        return "says what the entry does not"
    return None


def _check_omissions(summary: str, detail: str) -> str | None:
    if caution := next(find_lost_cautions(detail, summary), None):
        return f"drops the {caution.force} {quoted(caution.phrase, 40)}"
    if dropped := _statuses(detail) - _statuses(summary):
        return f"drops the status {quoted(min(dropped))}"
    return None


def _statuses(text: str) -> set[str]:
    return {status[0].lower() for status in find_statuses(text)}


def _denies(text: str) -> bool:
    return any(caution.force is Force.DENIAL for caution in find_cautions(text))
