"""Making a statement from a log stand by itself, away from the day and the heading that it was written under."""

import re
from datetime import date

from memgit.formats.dates import DAY_MENTION
from memgit.formats.entries import FENCE
from memgit.patterns import lazy_pattern

_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MONTH = r"(?-i:January|February|March|April|May|June|July|August|September|October|November|December)"
_PERIOD = rf"(?:week(?:end)?|month|quarter|year|sprint|spring|summer|autumn|fall|winter|{_WEEKDAY}|{_MONTH})"
_COUNT = r"(?:\d+|an?|one|two|three|four|five|six|seven|eight|nine|ten|a few|a couple of|several|another)"
_SPAN = rf"{_COUNT} (?:more |business |working )?(?:day|week|fortnight|month|year)s?"
# These name one time, whatever stands around them. "The last Friday of the month" does not.
_ONE_TIME = lazy_pattern(
    rf"(?<!the )(?<!its )\b(?:next|last|this(?: coming| past)?) (?:{_PERIOD}|(?:mon|tues?|wed|thu(?:rs)?|fri)\b)"
    r"\b(?!-| of\b)"
    rf"|\b(?:this (?:morning|afternoon|evening)|last night|tonight|tmrw|for the next {_SPAN})\b"
    rf"|\b(?:the (?:coming|upcoming) (?:{_PERIOD}|days|weeks|months)|(?:in|within|over) the next {_SPAN})\b"
    rf"|\b{_SPAN} (?:ago|from (?:now|today))\b"
    r"|\b(?:until|till|as of|starting) (?:today|tomorrow|yesterday)\b"
    # Chinese puts no space between words: 目前天气 has no 前天.
    r"|(?<![以目之当當])前天"
    r"|[明昨今後后]天|[明昨今本]日|明後日|[今明昨]晚|[上下本這这](?:[週周]|星期|[個个]月)|[来先今](?:週|月)|[明去今来]年"
    r"|내일|어제|오늘|(?:다음|지난|이번) ?[주달]"
    r"|\b(?:(?<!la )mañana|ayer|hoy|amanhã|ontem|hoje|demain|aujourd['’]hui|(?<!am )(?<!jeden )(?-i:morgen)|gestern"
    r"|heute|domani|ieri|oggi|завтра|вчера|сегодня)\b"
    r"|\b(?:pr[óo]xim[ao]|prossim[ao]|nächste[nr]?|letzte[nr]?|следующ\w+|прошл\w+) "
    r"(?:semana|m[eê]s|settimana|mese|woche|monat|недел\w+|месяц\w*|lunes|martes|miércoles|jueves|viernes|segunda"
    r"|terça|quarta|quinta|sexta|\w+dì|montag|dienstag|mittwoch|donnerstag|freitag)\b"
    r"|\b(?:semana|semaine|mois|(?:lun|mar|mercre|jeu|vendre)di) (?:que vem|que viene|pass?ada|prochaine?|derni\w+)\b",
    re.IGNORECASE,
)
# In a routine these are no one time: "always compare with yesterday", "every deploy must be out by Friday".
_ONE_TIME_OR_ROUTINE = lazy_pattern(
    r"\b(?:today|tomorrow|yesterday)\b(?!['’]s (?:date|log)\b)"
    rf"|\b(?:by|until|till|on|since|from|before|after|to|due|ends?|starts?|is) {_WEEKDAY}(?=\W*$|[,.;:)]| (?:at|and|"
    r"so|to|with|in|for|because|morning|afternoon|evening|night|\d))"
    rf"|\bin {_SPAN}\b|\b{_SPAN} (?:left|away|to go)\b"
    r"|\b(?:by|until|at|before) (?:the )?end of (?:the )?(?:week|month|quarter|year|sprint)\b"
    r"|\b(?-i:EO[DWMQY])\b|\bover the weekend\b",
    re.IGNORECASE,
)
_ROUTINE = lazy_pattern(r"\b(?:always|never|every|each|daily|weekly|monthly|whenever|usually)\b", re.IGNORECASE)
_NO_PROSE = lazy_pattern(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|\S*(?:://|\w[_/]\w|\w\.[a-z]{2})\S*")
_OWN_DAY = lazy_pattern(rf"[ ,(（:=—–-]{{0,3}}(?:the[ ])?(?:{DAY_MENTION})", re.IGNORECASE | re.VERBOSE)
_NEAR_DAY = lazy_pattern(r"\b(?:today|tomorrow|yesterday)\b", re.IGNORECASE)
_SAID_ON = lazy_pattern(r" ?\(said on (?P<day>\d{4}-\d\d-\d\d)\)")
_CLOSING = lazy_pattern(r"[.。:]? ?$")


def with_day(text: str, day: date) -> str:
    """Add "(said on DAY)" to each line or table cell that has a relative date. Its words stay, as they may be unclear.

    A text that has no such date, or that already gives the day, is returned as it is.
    """
    if _SAID_ON.search(text):
        return text
    lines = []
    is_code = False
    for line in text.split("\n"):
        if FENCE.match(line):
            is_code = not is_code
        if is_code or str(day) in line:
            lines.append(line)
        elif line.startswith("|"):
            lines.append("|".join(_dated(cell, day) for cell in re.split(r"(?<!\\)\|", line)))
        else:
            lines.append(_dated(line, day))
    return "\n".join(lines)


def _dated(line: str, day: date) -> str:
    if not _has_relative_date(line):
        return line
    return with_remark(line, f"said on {day}")


def with_remark(text: str, remark: str) -> str:
    """Put `remark` in brackets at the end of the first line, before its full stop."""
    line, line_break, rest = text.partition("\n")
    if FENCE.match(line):
        return text
    return _CLOSING.sub(lambda closing: f" ({remark}){closing[0]}", line, count=1) + line_break + rest


def split_day(text: str) -> tuple[str, str]:
    """Return the text without what `with_day` added, and that day as it is written, or else ""."""
    said = _SAID_ON.search(text)
    return (_SAID_ON.sub("", text), said["day"]) if said else (text, "")


def may_recur(text: str) -> bool:
    """Whether its relative dates may all be a routine's, as in "the call is on Monday" or "keys expire in 30 days"."""
    prose = _as_prose(text)
    return not _ONE_TIME.search(prose) and not _NEAR_DAY.search(prose)


def _as_prose(line: str) -> str:
    return " ".join(_NO_PROSE.sub("…", line).replace("*", "").split())


def _has_relative_date(line: str) -> bool:
    prose = _as_prose(line)
    found = list(_ONE_TIME.finditer(prose))
    if not _ROUTINE.search(prose):
        found += _ONE_TIME_OR_ROUTINE.finditer(prose)
    return any(not _OWN_DAY.match(prose, relative.end()) for relative in found)
