"""Asking a judge for the short line that stays behind when an entry's detail moves."""

from memgit.engine.plan import Plan
from memgit.formats.entries import read_stamp
from memgit.formats.short_lines import SUMMARY_CHARS
from memgit.messages import safe_excerpt
from memgit.model import Entry, Kind
from memgit.secrets import find_secrets
from memgit.text.grounding import find_ungrounded
from memgit.upkeep.judge_text import draws_on, own_words

_MAX_SHOWN_CHARS = 4000
_PROMPT = (
    "This entry is too long for the index, so its full text moves to a topic file. What one line should stay behind? "
    "For a table row, sum up its longest cell only."
)
_CHOICES = {
    "summary": "Give one item whose `text` is that line, within `max_characters`.",
    "cut": "Keep the entry's opening words.",
}


def ask_summary(plan: Plan, entry: Entry) -> str | None:
    """Return the judge's one line for an entry, if there is a judge and the line keeps to what the entry says."""
    if not plan.judge:
        return None
    max_chars = SUMMARY_CHARS // 2 if entry.kind is Kind.ROW else SUMMARY_CHARS
    evidence = {"entry": safe_excerpt(entry.text, _MAX_SHOWN_CHARS), "max_characters": max_chars}
    answer = plan.ask("summary", _PROMPT, _CHOICES, evidence)
    if answer is None or answer.choice != "summary" or not answer.items:
        return None
    summary = own_words(answer.items[0].text)
    if _is_faithful(summary, entry):
        return str(read_stamp(entry.text)._replace(body=summary))
    message = f"the judge's summary of {entry.id} says what the entry does not, so its opening words are used"
    plan.report("answer-rejected", message, path=entry.path)
    return None


def _is_faithful(summary: str, entry: Entry) -> bool:
    if not draws_on(summary, entry.text) or not summary.isprintable():
        return False
    return not find_ungrounded(summary, entry.text) and not find_secrets(summary)
