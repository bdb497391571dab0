"""Putting the spoken ways to tell of a change as a log would, so that one set of rules reads both."""

import re

from memgit.commands.verify.stale import values
from memgit.patterns import lazy_pattern

NOW = r"(?:now|nowadays|these days|from now on|going forward|as of (?:now|today))"
"""A piece of a pattern."""
_ANYMORE = r" (?:any ?more|any longer)\b"
_WE = r"(?:(?:we|i)(?:['’]ve| have|['’]re| are|['’]m| am)? )"
_GAVE_UP = r"(?:dropped|ditched|gave up(?: on)?|got rid of|(?:moved|migrated|switched) (?:off(?: of)?|away from))"
_HOLDS_TO = r"(?:(?:work|live)(?:s|ing)? (?:at|for|in|on|with)|(?:like|want|prefer|need|own)s?|have|has)"
_REWORDINGS = tuple(
    (lazy_pattern(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"^please |,? please$", ""),
        (r"(?<=\w)['’]s (?=(?:now|on|at|back|been|no longer|not|still)\b)", " is "),
        (rf"^{_WE}?(?:stop|quit) using |^{_WE}{_GAVE_UP} ", "no longer use "),
        (rf"(?:\b(?:do|does) not|\b(?:do|does)n['’]?t|\bnever) ([^,]{{1,60}}?){_ANYMORE}", r"no longer \1"),
        (rf"(?: not|n['’]t) ([^,]{{1,60}}?){_ANYMORE}", r" no longer \1"),
        (r"\b(I|we)['’](?:ve|m|re)\b", r"\1"),
        (r"^I (?:left|sold(?: the| my)?) (?=(?-i:[A-Z]))", "I no longer use "),
        (r"^I moved to (?=(?:the|an?|my|another) )", "I went to "),
        (rf"\bno longer {_HOLDS_TO} ", "no longer use "),
        (rf"^{_WE}(?:now live in (.+)|liv(?:e|ing) in (.+?) {NOW}$)", r"I moved to \1\2"),
        (r"\b(?:is|are) not (?:on |at )?(\S+(?: \S+)?)[,;] (?:it['’]?s|it is|but) (.+)", r"is \2, not \1"),
        (r"\bprefer ([^,]{1,60}?) (?:over|to|instead of|rather than) ", r"use \1 instead of "),
    )
)
_LOOSE_NOW = lazy_pattern(rf"^{NOW},? |,? {NOW}(?=$|,| instead| rather| not\b| \()", re.IGNORECASE)
_VERB = lazy_pattern(r"(?i)\b(?:is|are|(?:use|run|listen|live|start|happen|point|expire|cost|take)s?|go(?:es)?)\b")
_NAMES_OLD = lazy_pattern(r"(?i)(?:, not|instead of|rather than|no longer|from) ")
_STATE = lazy_pattern(
    r"[a-z]{2,}(?:ed|ing|ly|ful|able|ous)\b|(?:fine|ok|okay|good|great|bad|better|worse|slow|fast|down|up|gone|done"
    r"|broken|ready|late|early|right|wrong|correct|true|false|clear|off|over|back|here|there|mine|yours|not|too|very"
    r"|so|all|an?|away|out|busy|sick|free|full|empty|open|dead|safe|stable|flaky|much|way|quite|pretty)\b"
)


def as_logged(sentence: str) -> str:
    """Make "the port now is 9443" of "the port is 9443 now", and "no longer use yarn" of "stop using yarn"."""
    for pattern, replacement in _REWORDINGS:
        sentence = pattern.sub(replacement, sentence)
    timeless = _LOOSE_NOW.sub("", sentence)
    verb = _VERB.search(timeless)
    if timeless == sentence or verb is None or _NAMES_OLD.search(timeless):
        return timeless
    if is_state(values.new_value(timeless[verb.end() :])):
        return timeless
    return f"{timeless[: verb.start()]}now {timeless[verb.start() :]}"


def is_state(value: str) -> bool:
    """In "the editor is slow now", nothing has taken the editor's place."""
    return not values.is_figure(value) and bool(_STATE.match(value))
