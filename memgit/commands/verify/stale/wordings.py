"""Reading the changes that a line tells of: what changed, from which value, and to which."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from memgit.commands.verify import mood
from memgit.commands.verify.lines import Clause, Line, terms_of
from memgit.commands.verify.stale.subjects import Subject, subject_terms
from memgit.commands.verify.stale.values import are_of_one_sort, is_figure, new_value, opening_value
from memgit.patterns import lazy_pattern

_CHANGED = (
    r"(?:changed|moved|switched|renamed|migrated|updated|upgraded|downgraded|bumped|raised|lowered|increased|decreased"
    r"|reduced|cut|extended|shortened|rescheduled|pushed|postponed|reverted|rolled back|corrected|set|swapped|relocated"
    r"|rebranded|transferred|reassigned|upped|moves)"
)
_CHANGED_ZH = (
    r"(?:改[為为成用到至]|[換换][成為为到]|[調调]整?[為为到至]|[降加][到至]|[遷迁]移[到至]|搬[到去]了?"
    r"|升[級级][到至為为]|更新[為为到至]|更名[為为]|切[換换][到至為为])"
)
_MOVED = "went|grew|rose|fell|dropped|jumped|climbed"
_PUT_IN_PLACE = "installed|deployed|pulled"
_AMOUNT = r"[$€£]?\d\S*"
_WORDS = r".{1,80}?"
_SUBJECT = r"(?P<subject>.{0,120}?)"
_NEW = r"(?P<new>.+)"
# The first that fits a phrase is taken. `verb` is where a hedge or a "not" would come before.
_WORDINGS = tuple(
    lazy_pattern(pattern, re.IGNORECASE)
    for pattern in (
        # The port moved from 8443 to 9443. Moved the port from 8443 to 9443.
        rf"{_SUBJECT}\b(?P<verb>{_CHANGED})\b(?P<object>.{{0,80}}?) from (?P<old>{_WORDS}) (?:back )?to {_NEW}",
        rf"{_SUBJECT}\b(?P<verb>{_CHANGED})\b(?P<object>.{{0,80}}?) to (?P<new>{_WORDS}) from (?P<old>.+)",
        # Coverage went from 81% to 86%.
        rf"{_SUBJECT}\b(?P<verb>{_MOVED})(?: up| down)?(?: from (?P<old>{_AMOUNT}))? to (?P<new>{_AMOUNT}.*)",
        # Replaced cron with systemd timers. Renamed shop to store.
        rf"{_SUBJECT}\b(?P<verb>replaced|swapped) (?!by |with )(?P<old>{_WORDS}) (?:with|for|by) {_NEW}",
        rf"(?P<old>{_WORDS}) (?:was |is |has been )?(?P<verb>replaced|superseded) (?:by|with) {_NEW}",
        rf"{_SUBJECT}\b(?P<verb>renamed) (?!to )(?P<old>{_WORDS}) (?:to|as) {_NEW}",
        rf"(?P<old>{_WORDS}) (?:was |is |has been )?(?:(?P<verb>renamed)(?: to)?|now called) {_NEW}",
        # Port: 8443 -> 9443
        r"(?P<subject>.{0,120}?)(?P<old>[^\s→]+(?:(?<=\d) [a-z]{1,7})?) ?(?P<verb>→|->) ?(?P<new>[^→]+)$",
        # The port is 9443, not 8443.
        rf"{_SUBJECT}\b(?P<verb>is|are|uses?|using|runs?|prefers) (?P<new>{_WORDS})"
        r"(?:, not|,? instead of|,? rather than) (?P<old>.+)",
        # The port was changed to 9443. Changed the port to 9443. The port is now 9443.
        rf"{_SUBJECT}\b(?P<verb>{_CHANGED})\b(?P<object>.{{0,80}}?) (?:back |over )?to {_NEW}",
        rf"{_SUBJECT}\b(?P<verb>now|(?:is )?back (?:to|on|at))\b:? {_NEW}",
        # Installed the wiki v2.1.0.
        rf"{_SUBJECT}\b(?P<verb>{_PUT_IN_PLACE})\b(?P<object>.{{0,40}}?) (?P<new>v?\d+(?:\.\d+){{2}})\b",
        # We no longer use Redis.
        rf"{_SUBJECT}\b(?P<verb>no longer|stopped using) (?P<old>.+)",
        rf"{_SUBJECT}[從从由](?P<old>{_WORDS})(?P<verb>{_CHANGED_ZH}){_NEW}",
        rf"{_SUBJECT}已?(?P<verb>{_CHANGED_ZH}){_NEW}",
        rf"{_SUBJECT}(?P<verb>不再)(?:使用|用)?(?P<old>.+)",
    )
)
_VERB_OF_CHANGE = lazy_pattern(
    rf"\b(?:changed|switched|renamed|migrated|upgraded|rescheduled|replaced|moved|swapped)\b|{_CHANGED_ZH}",
    re.IGNORECASE,
)
_SIGN_OF_CHANGE = lazy_pattern(
    rf"\b(?:{_CHANGED}|{_MOVED}|{_PUT_IN_PLACE}|replaced|superseded|now|not|instead|rather|back|longer|stopped)\b"
    rf"|→|->|{_CHANGED_ZH}|不再",
    re.I,
)
# What a parenthesis says of the words before it: "9443 (was 8443)".
_FORMERLY = lazy_pattern(
    r"(?P<verb>was|formerly|previously|(?:renamed|moved|changed|up|down) from|原本?[為为是]?):? ?(?P<old>.+)", re.I
)
# A comma before "not" does not end the phrase here.
_PHRASE_END = lazy_pattern(r"(?:,\s|，)(?!not |instead )|\s[—–|]\s|\s(?:and|but|so|because|since|after|which)\s")


class Change(NamedTuple):
    """`old` or `new` is "" if the line does not give it."""

    subject: Subject
    old: str
    new: str
    verb: str
    phrase: str
    """All its words."""


@lru_cache(maxsize=1 << 13)
def read_changes(line: Line) -> Sequence[Change]:
    changes = []
    for clause in line.clauses:
        if clause.host and (formerly := _FORMERLY.match(clause.text)):
            old = opening_value(formerly["old"])
            *words_before, new = clause.host.rsplit(" ", max(len(old.split()), 1))
            subject = Subject(subject_terms(" ".join(words_before)), line.terms_around(clause))
            changes.append(Change(subject, old, new, formerly["verb"], clause.host))
        elif _SIGN_OF_CHANGE.search(clause.text):
            changes += filter(None, (_read_change(line, clause, phrase) for phrase in _PHRASE_END.split(clause.text)))
    return [change for change in changes if _is_sound(change)]


def _read_change(line: Line, clause: Clause, phrase: str) -> Change | None:
    match = next(filter(None, (wording.match(phrase) for wording in _WORDINGS)), None)
    start = clause.text.find(phrase)
    if match is None or not mood.is_stated(line, clause.text, start + max(match.start("verb"), 0)):
        return None
    parts = {name: text or "" for name, text in match.groupdict().items()}
    old = opening_value(parts.get("old", ""))
    new = opening_value(parts.get("new", "")) if old else new_value(parts.get("new", ""))
    if parts.get("new") and not new:
        return None
    # An arrow also stands for "leads to", "maps to" and "then".
    if parts["verb"] in ("→", "->"):
        is_whole_value = parts["subject"].endswith(": ") and parts["new"].strip(" ✅") == new and " " not in new
        if not (is_figure(old) or is_whole_value or _VERB_OF_CHANGE.search(f"{line.label} {phrase}")):
            return None
    words = subject_terms(f"{parts.get('subject', '')} {parts.get('object', '')}")
    # In "Staging port - changed to 9443", the subject is in the phrase before.
    earlier_phrases = _PHRASE_END.split(clause.text[:start])[-2:]
    subject = Subject(words or subject_terms(" ".join(earlier_phrases)), line.terms_around(clause))
    return Change(subject, old, new, parts["verb"].lower(), phrase)


def _is_sound(change: Change) -> bool:
    if change.old and change.new:
        return are_of_one_sort(change.old, change.new)
    return bool(terms_of(change.old) or terms_of(change.new))
