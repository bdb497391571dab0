"""Telling a user's request to remember something from other talk of memory. The wording is English."""

import re
from collections.abc import Iterator

from memgit.conversations.prompts import users_words
from memgit.formats.transcripts import safe_text
from memgit.patterns import lazy_pattern
from memgit.recall.settings import RecallSettings
from memgit.secrets import hide_secrets

_MAX_REQUEST_CHARS = 2000
_CONTEXT_CHARS = 80
"""How much of the text before a phrase is read for what makes it an order, or no order."""

_THIS = r"(?:(?:all\s+(?:of\s+)?)?(?:this|that|these|those|it)|the\s+(?:above|following))"
_FOR_LATER = r"for\s+(?:later|next\s+time|(?:the\s+)?future)\b"
_REMEMBER = r"(?:remember|memori[sz]e)"
_DONT_FORGET = r"(?:don['’]?t|do\s+not|never)\s+forget"
# A computer has memory too.
_MEMORY = (
    r"(?:long[- ]term\s+)?memor(?:y|ies)\b(?![ -](?:cache|map|leak|usage|pool|buffer|limit|size|setting|budget|alloc))"
)

# These ask wherever they stand: "remember this", "add that to your memory", "update your memory", "make a note of".
_PHRASE = lazy_pattern(
    rf"\b{_REMEMBER}(?:\s+{_THIS}\b|\s*:|\s+{_FOR_LATER})"
    r"|\bplease\s+remember\b"
    rf"|\b(?:add|save|store|commit|put|write|keep|record)\s+(?:{_THIS}\s+(?:\w+\s+){{0,2}})?(?:to|in|into)\s+"
    rf"(?:(?:your|the|my)\s+)?{_MEMORY}"
    rf"|\b(?:add|save|store|commit|put|write|record)\s[^.?!\n]{{1,120}}?\s(?:to|in|into)\s+your\s+{_MEMORY}"
    rf"|\b(?:update|correct|amend)\s+your\s+{_MEMORY}"
    rf"|\b(?:save|keep|note|record)\s+{_THIS}\s+(?:down\s+|in\s+mind\s+)?{_FOR_LATER}"
    rf"|\b{_DONT_FORGET}\s+{_THIS}\b"
    r"|\b(?:make|take)\s+a\s+(?:mental\s+)?(?:note|memory)\s+(?:of|that)\b",
    re.IGNORECASE,
)
# What comes just before a phrase when it is a refusal, a recollection or a question about one:
# "no need to", "I still", "do you".
_NOT_ASKING = lazy_pattern(
    r"(?:(?:\b(?:not|never|cannot|dont|cant|no\s+need|(?:do|did|don['’]t|didn['’]t|if)\s+you)|n['’]t)"
    r"(?:\s+(?:still|even|really|ever|just|also|do|will|need|have|want|you|to))*"
    r"|\b(?:i|we|i['’]ll)(?:\s+(?:still|even|really|ever|just|also|do|will|need|have|want|to))*)\s+$",
    re.IGNORECASE,
)
# What comes just before a phrase that is about a program: "the cache should", and the "the" of "the remember this box".
_OF_A_PROGRAM = lazy_pattern(
    r"(?:\b(?:the|an?)\s+[\"“'‘]?"
    r"|\b(?:it|the(?:\s+(?!(?:you|we|agent|assistant)\b)\w+){1,2})\s+(?:should|must|will|can|needs\s+to|has\s+to)\s+)$",
    re.IGNORECASE,
)

# These ask only as orders: "remember my dog is Rex", "don't forget I'm vegan", "update memory". "Remember to push"
# is about the task in hand, "remember when" is a question, and "Remember me" is a box on a login page.
_VERB = lazy_pattern(
    rf"\b(?:{_REMEMBER}|{_DONT_FORGET})(?=,?[ \t]+[^\s=(])(?!,?\s+(?:to\s+(?!always|never)|(?:when|how|me)\b))"
    rf"|\bupdate\s+{_MEMORY}(?=\s*(?:$|[.,:;!\n]|with\b|please\b))",
    re.IGNORECASE,
)
_SOFTENERS = r"(?:(?:and|also|but|so|then|now|just|always|please|pls|ok|okay|oh|hey|btw)\W+)*$"
# What comes just before an order: the start of a clause, or "I want you to".
_ORDERING = lazy_pattern(
    r"(?:(?:\A|[.!?;:,\n–—]|\s-)[\s*>-]*|\b(?:(?:want|need|like)\s+you\s+to|you\s+(?:should|must)|from\s+now\s+on)\s+"
    rf"|\b(?:sure|need|have)\s+(?:to|you)\s+){_SOFTENERS}",
    re.IGNORECASE,
)
# An order may be put as a question: "could you remember my dog is Rex?"
_ASKING_POLITELY = lazy_pattern(rf"\b(?:can|could|will|would)\s+you\s+{_SOFTENERS}", re.IGNORECASE)
_QUESTION_WORD = lazy_pattern(r"\s+(?:what|where|who|why|which|whether|if|any\w*)\b", re.IGNORECASE)
_REST_OF_QUESTION = lazy_pattern(r"(?:[^.!?;\n]|\.(?=\w)){0,300}\?")
_FENCED_CODE = lazy_pattern(r"(?ms)^```.*?(?:^```|\Z)")


def read_requests(prompt: str, settings: RecallSettings) -> tuple[str, ...]:
    """Return the prompt, fit to be stored, if it asks for something to be remembered. Otherwise return nothing."""
    words = users_words(prompt)
    has_custom_phrase = any(
        phrase.casefold() in words.casefold() for phrase in settings.request_phrases if phrase.strip()
    )
    prose = _FENCED_CODE.sub("", words)
    if has_custom_phrase or any(_find_phrases(prose)) or any(_find_orders(prose)):
        return (safe_text(words, _MAX_REQUEST_CHARS, hide_secrets),)
    return ()


def _find_phrases(prose: str) -> Iterator[re.Match[str]]:
    for phrase in _PHRASE.finditer(prose):
        before = _text_before(phrase)
        if not (_NOT_ASKING.search(before) or _OF_A_PROGRAM.search(before)):
            yield phrase


def _find_orders(prose: str) -> Iterator[re.Match[str]]:
    for verb in _VERB.finditer(prose):
        before = _text_before(verb)
        if _NOT_ASKING.search(before):
            continue
        if _ASKING_POLITELY.search(before):
            is_order = not _QUESTION_WORD.match(prose, verb.end())
        else:
            is_order = bool(_ORDERING.search(before)) and not _REST_OF_QUESTION.match(prose, verb.end())
        if is_order:
            yield verb


def _text_before(match: re.Match[str]) -> str:
    return match.string[max(match.start() - _CONTEXT_CHARS, 0) : match.start()]
