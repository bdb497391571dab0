"""The little general English that comparing two entries needs. Words are kept as stems."""

from collections.abc import Collection

from memgit.text.tokens import stem


def _stems(words: str) -> frozenset[str]:
    return frozenset(map(stem, words.split()))


# Each line is one property. Words between two bars mean the same; across a bar they exclude each other.
_STATES = (
    "open opened pending filed unmerged draft | merged landed | closed rejected declined abandoned",
    "enabled active activated on | disabled inactive deactivated off paused suspended",
    "passing passed green healthy working succeeded success ok fixed resolved stable | failing failed red broken flaky",
    "up online available reachable running | down offline unavailable unreachable stopped",
    "done complete completed finished shipped built | todo unbuilt planned unfinished progress | blocked | cancelled",
    "true yes | false",
    "allowed permitted | forbidden denied banned prohibited",
    "required mandatory | optional",
    "supported | unsupported deprecated",
    "public | private",
    "likes loves | dislikes hates",
    "before | after",
    "above over | below under",
    "minimum least | maximum most",
    "increased rising | decreased falling",
    "hourly | daily nightly | weekly | monthly | quarterly | yearly",
    "monday | tuesday | wednesday | thursday | friday | saturday | sunday",
    "启用 开启 | 禁用 关闭 停用",
    "有効 | 無効",
    "成功 | 失败 失敗",
)
# The first word of each line stands for the others.
_SYNONYM_LINES = (
    "database db",
    "repository repo",
    "configuration config",
    "production prod",
    "documentation docs",
    "directory dir folder",
    "characters chars",
    "minutes min mins",
    "seconds sec secs",
    "hours hr hrs",
    "postgres postgresql",
    "kubernetes k8s",
    "needs requires",
    "answers replies responses",
    "short brief concise terse",
    "maximum max",
    "environment env",
)
# These are close enough that swapping them is no contradiction, and too far apart to merge two entries unasked.
_NEAR_SYNONYM_LINES = (
    "likes prefers loves enjoys favors favours",
    "dislikes hates",
    "lives resides based located",
    "works employed",
    "runs listens serves hosted",
    "starts begins",
    "ends finishes",
    "fast quick quickly rapid",
    "big large huge",
    "small little tiny",
    "under below within",
    "above over",
    "broken failing",
    "passing green",
    "merged landed",
    "done complete finished",
    "fixed resolved solved",
    "required mandatory",
    "allowed permitted",
    "forbidden prohibited banned",
    "delete remove",
)


def _read_sides(line: str) -> list[frozenset[str]]:
    return [_stems(side) for side in line.split("|")]


def _read_synonyms(lines: Collection[str]) -> dict[str, str]:
    synonyms = {}
    for line in lines:
        usual, *others = line.split()
        for word in others:
            synonyms[stem(word)] = stem(usual)
    return synonyms


_SIDES_OF_STATES = [_read_sides(line) for line in _STATES]
# For each word of a state, the number of its property and that of its side.
STATE_SIDES = {
    word: (number, side)
    for number, sides in enumerate(_SIDES_OF_STATES)
    for side, words in enumerate(sides)
    for word in words
}
SYNONYMS = _read_synonyms(_SYNONYM_LINES)
NEAR_SYNONYMS = _read_synonyms(_NEAR_SYNONYM_LINES)
# A rule says the same without these: "Always keep it short", "It must stay short".
EMPHASIS = _stems("always keep stay remain really use")

# A size never replaces a value of another kind: "5 GB" and "5 days" can both hold.
SIZE_UNITS = _stems("kb mb gb tb kib mib gib")
# A unit is part of its value, so "30 seconds" to "2 minutes" is one change.
UNITS = SIZE_UNITS | _stems("ms seconds minutes hours days weeks months years h m d pm")
# A thing has one frequency at a time, whatever verb comes before it.
FREQUENCIES = _stems("hourly daily nightly weekly monthly quarterly yearly")

# A number that follows a word of these three lists is the only one there can be.
ATTRIBUTES = _stems("port version limit timeout ttl threshold quota cap size count budget 端口 版本 上限 ート 포트")
BOUNDS = _stems("under over below above within every most least maximum max minimum limited capped")
MEASURING_VERBS = _stems("holds costs takes uses runs keeps kept allows stays expires starts lasts defaults")

# A label that ends in one of these has one value at a time.
SETTINGS = _stems(
    """editor ide shell theme font timezone zone name nickname location city country region host hostname owner
    status state mode model provider database db branch format style level tier os browser currency locale manager"""
)
# These stay as they were set. The others are also what a journal notes each day.
LASTING_SETTINGS = (SETTINGS | ATTRIBUTES) - _stems("status state level mode size count location city name branch")
# A subject that opens with one of these has one value too, as "Next meeting" does.
SINGLING_OUT = _stems("default preferred favourite favorite current primary main next last latest")
# There are many of each of these, so two values are two of them.
RECURRING = _stems(
    """meeting appointment class call session event holiday trip flight outage incident error failure bug issue
    ticket order invoice payment commit ip id item pr mail email phone"""
)
# Every project has one of these, so only a heading or a file can say whose is meant.
COMMON_SUBJECTS = ATTRIBUTES | _stems(
    """server service database db app application api site backend frontend repo repository project build test
    suite dev local main default cache queue worker job script config rate request connection deadline owner"""
)
# Headings and file names that sort memory by kind, and name no subject.
CATEGORIES = _stems(
    """memory long term index lessons learned notes facts knowledge general misc other current next priorities goals
    about repo user preferences environment config configuration settings setup infra infrastructure hosts
    decisions conventions context topics key important reference details ops operations deploy deployment"""
)
# Added to a text, one of these narrows it or says that it has changed.
CONTRASTS = _stems("instead formerly previously longer anymore replaced switched migrated moved except unless only")
# After one of these, another value is one more and no rival: "likes tea" and "likes hiking".
MANY_VALUED = _stems(
    """likes loves enjoys dislikes hates knows speaks wants needs supports avoids owns plays includes allergic
    add fix write read review check buy call ask update remove test try goal idea task hobby interest project"""
)
# These fit any subject, so sharing one does not make two texts about the same thing.
LIGHT_VERB_FORMS = "uses runs needs takes goes gets makes"
LIGHT_VERBS = _stems(LIGHT_VERB_FORMS)
# These report what happened once. They are not stems, since the tense is the point.
EVENT_VERBS = frozenset(
    """added fixed shipped sent ran wrote built published posted deployed released failed crashed met bought
    opened filed reviewed created deleted removed restarted found saw got paid called visited happened""".split()
)


def are_opposites(first: Collection[str], second: Collection[str]) -> bool:
    """Whether one set of stems has a state, and the other a state that excludes it."""
    for sides in _SIDES_OF_STATES:
        ours = _sides_taken(sides, first)
        if not ours:
            continue
        theirs = _sides_taken(sides, second)
        if theirs and ours.isdisjoint(theirs):
            return True
    return False


def _sides_taken(sides: list[frozenset[str]], words: Collection[str]) -> set[int]:
    return {number for number, side in enumerate(sides) if not side.isdisjoint(words)}
