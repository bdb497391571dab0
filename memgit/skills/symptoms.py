"""Telling a case that a skill prepares its reader for from a claim, by the place where it stands.

## Troubleshooting
- **The preview does not load.** Clear its cache.       a case: "if the preview does not load"
- The preview does not load.                            a claim
- **The preview does not load here.** Use the PDF.      a claim, since it says where
"""

from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern
from memgit.skills.wording import names_place

_OF_OCCASIONS = lazy_pattern(r"(?i)\W*(?:when (?:not )?to use|use (?:this )?(?:skill )?when|triggers?\W*$|symptoms?\b)")
_OF_FAULTS = lazy_pattern(
    r"(?i)[\W\d]*(?:troubleshooting|faq|error handling|failure modes"
    r"|(?:common|frequent|typical) (?:issues|problems|errors|failures))\b"
)
# An agent notes what it has found to fail under these too, so there it takes more to make a case.
_OF_PITFALLS = lazy_pattern(r"(?i)\b(?:pitfalls|gotchas|edge cases)\b")
_BOLD_OPENING = lazy_pattern(r"\*\*(?P<label>[^*]+)\*\*\s*\S")
# "Linter not installed" has no verb, where a claim would say "is not installed".
_VERBLESS = lazy_pattern(r"(?i)(?<!\bis)(?<!\bare)(?<!\bdoes)(?<!\bdo)(?<!\bwill) not \w")


def is_symptom(sentence: str, entry: Entry) -> bool:
    """Whether a sentence of a skill's `entry` names a fault that may come up, and does not say that it has."""
    # The outermost heading is the skill's title, and is above its claims too.
    titles = [*(entry.headings[1:] or entry.headings), entry.lead_in]
    if any(map(_OF_OCCASIONS.match, titles)):
        return True
    if names_place(sentence):
        return False
    label = _label_of_remedy(entry)
    is_in_label = bool(label) and (label in sentence or sentence.strip("*") in label)
    if any(map(_OF_FAULTS.match, titles)):
        return is_in_label or entry.kind is Kind.ROW or _is_under_one_fault(entry)
    return is_in_label and any(map(_OF_PITFALLS.search, titles)) and bool(_VERBLESS.search(label))


def _label_of_remedy(entry: Entry) -> str:
    """Return the bold words that open an entry which goes on to say more, or else ""."""
    opening = _BOLD_OPENING.match(entry.text)
    return opening["label"] if opening else ""


def _is_under_one_fault(entry: Entry) -> bool:
    """Whether its heading is one of the faults in a list of them, so that it gives the cause of that one."""
    return any(map(_OF_FAULTS.match, entry.headings[1:-1]))
