"""The little general English that comparing two entries needs. Words are kept as stems."""

from collections.abc import Collection

from memgit.meaning.tokens import stem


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
_SIDES = [[_stems(side) for side in line.split("|")] for line in _STATES]

SYNONYMS = {
    stem(word): stem(words[0])
    for words in map(
        str.split,
        (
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
        ),
    )
    for word in words[1:]
}
UNITS = _stems("ms seconds minutes hours days weeks months years h m d kb mb gb tb kib mib gib pm")
CONTRASTS = _stems("instead formerly previously longer anymore replaced switched migrated moved except unless only")
MANY_VALUED = _stems(
    """likes loves enjoys dislikes hates knows speaks wants needs supports avoids owns plays includes allergic
    add fix write read review check buy call ask update remove test try goal idea task hobby interest project"""
)
LIGHT_VERBS = _stems("uses runs needs takes goes gets makes")
EVENT_VERBS = frozenset(
    """added fixed shipped sent ran wrote built published posted deployed released failed crashed met bought
    opened filed reviewed created deleted removed restarted found saw got paid called visited happened""".split()
)


def are_opposites(first: Collection[str], second: Collection[str]) -> bool:
    """Whether one set of stems has a state, and the other a state that excludes it."""
    for sides in _SIDES:
        ours, theirs = ({n for n, side in enumerate(sides) if not side.isdisjoint(words)} for words in (first, second))
        if ours and theirs and not ours & theirs:
            return True
    return False
