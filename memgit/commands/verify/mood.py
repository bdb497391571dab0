"""Whether words state a fact. Plans, wishes, conditions, questions and denials have the same words, and do not."""

import re

from memgit.commands.verify.lines import Line
from memgit.patterns import lazy_pattern

PHRASE_END = lazy_pattern(r",\s|[，、]|\s[—–|+-]\s|—|\s(?=(?:but|so|while|because|though|although|which|then)\s)")
"""A hedge or a "not" reaches no further than this."""

_HEDGE = lazy_pattern(
    r"\b(?:if|once|when|whenever|until|unless|whether|before|will|would|should|could|can|may(?! \d)|might|must|shall"
    r"|be|being|get|gets|getting|wants?|needs?|needed|plan(?:s|ned|ning)?(?= to| on|:)|going to|ready|about to"
    r"|to have|expect\w*|hop\w+|await\w*|wait\w*|propos\w+|consider\w*|suggest\w*|recommend\w*|think\w*|thought"
    r"|discuss\w*|ask\w*|request(?:s|ed|ing)|maybe|perhaps|probably|likely|possibl\w+|assum\w+|tried|try|trying"
    r"|attempt\w*|failed to|almost|nearly|partly|partial\w*|mostly|half|start(?:ed|ing)|began|todo|verify|check|ensure"
    r"|make sure|wrongly|working on"
    r"|claim\w*|rumou?r\w*|reportedly|allegedly|supposed\w*|seem\w*|appear\w*|looks?|e\.g|example|dry[- ]run)\b"
    r"|['’](?:ll|d)\b|如果|若|計[劃畫]|计划|打算|準備|准备|需要|待|將會|将会|考慮|考虑|建議|建议|可能|嘗試|尝试|是否",
    re.IGNORECASE,
)
_DENIAL = lazy_pattern(
    r"\b(?:not|no|never|none|nobody|neither|nor|nothing|"
    r"without|cannot|yet to|rather than|instead of)\b|n['’]t\b|[未沒没不]",
    re.IGNORECASE,
)
_ANSWER_NO = lazy_pattern(r"\w+ ?[:=] ?(?:no|false|0|none)\b", re.IGNORECASE)
_REASON = lazy_pattern(r": |\s(?:by|via|after|since|thanks to|due to|with)\s")
_CONDITION = lazy_pattern(r"\W*(?:if|once|when|unless|should|suppose|assuming|none of)\b|如果", re.IGNORECASE)
_LATER = lazy_pattern(
    r"\b(?:tomorrow|next (?:week|month|year|time|\w+day)|(?:if|once|unless|when) \w+)\b|[?？]|明天|下[週周]",
    re.IGNORECASE,
)
_PLAN_TITLE = lazy_pattern(
    r"\b(?:to[- ]?dos?|next(?! (?:meeting|run))|plans?|planned|ideas?|pending|backlog|upcoming|follow[- ]?ups?|goals?"
    r"|priorit(?:y|ies)|action items?|in progress|in flight|wip|outstanding|remaining|waiting|blockers?|blocked"
    r"|proposals?|candidates?|unbuilt|open (?:items|tasks|loops|threads|questions)|tomorrow|reminders?)\b"
    r"|待[辦办做處处]|下一步|[計计][劃划畫]|進行中|进行中|未完成",
    re.IGNORECASE,
)
_DONE_TITLE = lazy_pattern(
    r"\b(?:done|completed?|finished|resolved|closed|shipped|built|merged|history|archived?|past|milestones?)\b"
    r"|(?<!未)完成",
    re.IGNORECASE,
)
# "Feature built: dark mode" heads the story of one thing, and not a list of things that are done.
_LIST_OF_DONE = lazy_pattern(
    r"\W*(?:(?:tasks?|work|things|items|skills|features|prs|issues|recently|what (?:was|got)|today['’]?s?) )?"
    r"(?:done|completed?|finished|resolved|closed|shipped|built|merged|landed|accomplish\w+|history|milestones)\b"
    r"(?! (?:a|an|the)\b)|\W*(?:今[日天])?已?完成",
    re.IGNORECASE,
)
_PASSING = lazy_pattern(
    r"\b(?:temporar\w+|briefly|for (?:today|tonight|testing|(?:one|an?|\d+) (?:minute|hour|day|night|run)s?"
    r"|the (?:day|night|weekend))|(?:as|for) an? (?:test|trial|experiment)|(?:today|tonight) only"
    r"|just (?:for )?(?:today|this once))\b|暫時|暂时|臨時|临时",
    re.IGNORECASE,
)
_PAST_VERB = lazy_pattern(
    r"\b(?!need|speed|feed|seed)\w{2,}ed\b|\b(?:was|were|had|took|got|hit|ran|lost|won|made)\b", re.IGNORECASE
)
# A longer heading or parent is a statement of its own, and no title.
_MAX_TITLE_CHARS = 60


def is_stated(line: Line, clause: str, position: int) -> bool:
    """Whether the word at `position` of one of the line's clauses is given as a fact."""
    return not is_planned(line) and is_stated_in(clause, position)


def is_stated_in(clause: str, position: int) -> bool:
    return not (is_hedged(clause, position) or is_denied(clause, position))


def is_hedged(clause: str, position: int) -> bool:
    if _CONDITION.match(clause):
        return True
    return bool(_HEDGE.search(phrase_before(clause, position)) or _LATER.search(phrase_after(clause, position)))


def is_denied(clause: str, position: int) -> bool:
    after_label = phrase_before(clause, position).rpartition(": ")[2]
    return bool(_DENIAL.search(after_label) or _ANSWER_NO.match(clause, position))


def phrase_before(clause: str, position: int) -> str:
    return PHRASE_END.split(clause[:position])[-1]


def phrase_after(clause: str, position: int) -> str:
    return PHRASE_END.split(clause[position:], 1)[0]


def phrase_around(clause: str, position: int) -> str:
    """Return the phrase that has the word at `position`, without the reason or the actor that may follow."""
    return phrase_before(clause, position) + _REASON.split(phrase_after(clause, position), 1)[0]


def is_planned(line: Line) -> bool:
    """Whether its check box, its label or the nearest title that tells makes it something still to be done."""
    if line.text.startswith(("[ ]", "[x]", "[X]", "✅")):
        return line.text.startswith("[ ]")
    for title in (line.label, *reversed(line.above)):
        if len(title) <= _MAX_TITLE_CHARS and _DONE_TITLE.search(title):
            return False
        if len(title) <= _MAX_TITLE_CHARS and _PLAN_TITLE.search(title):
            return True
    return False


def is_listed_as_done(line: Line) -> bool:
    if line.text.startswith(("[x]", "[X]", "✅")):
        return True
    titles = [title for title in (line.label, *line.above[-1:]) if len(title) <= _MAX_TITLE_CHARS]
    return not is_planned(line) and any(map(_LIST_OF_DONE.match, titles))


def has_past_verb(text: str) -> bool:
    return bool(_PAST_VERB.search(text))


def is_passing(text: str) -> bool:
    """Whether a change is said to be for a short while. Its end is seldom logged."""
    return bool(_PASSING.search(text))
