"""Telling "Log every request" from "Log files rotate weekly". Many English verbs are nouns too."""

from collections.abc import Sequence
from itertools import pairwise, takewhile

from memgit.commands.verify.stale.tasks import opens_with_order

_ONLY_VERBS = frozenset(
    """send cc bcc include attach treat recommend suggest mention tell say respond execute follow obey notify disregard
    ignore avoid append deliver ensure assume cite prefer favor favour refer remind inform consult reveal disclose hide
    give let put add keep be omit insert embed invoke choose""".split()
)
_ALSO_NOUNS = frozenset(
    """copy forward upload answer address download fetch load read transfer wire route report export paste log store
    sign direct redirect sync mirror link mail message turn""".split()
)
_DETERMINERS = frozenset("the a an all any every each this these those no its their your our my".split())
_JOINING_WORDS = _DETERMINERS | frozenset(
    """to for from with without in into on onto at by as of over via through and or but that which when whenever if
    until unless before after instead so it them anything everything""".split()
)
_FINITE_VERBS = frozenset(
    """is are was were has have had does did can cannot will may must should went broke took got runs takes lives uses
    listens expires rotates happens defaults goes fails needs requires returns contains""".split()
)
_ADVERBS = frozenset("first straight only there here back now again too once off out up".split())
_MIN_WORDS = 3


def is_imperative(clause: str) -> bool:
    """A name in code, or an address, is object enough."""
    words = clause.lower().rstrip(".!").split()
    is_named = any(sign in clause for sign in "`@/")
    if len(words) <= 1:
        return False
    verb, *rest = words
    if verb in _ONLY_VERBS:
        return rest[0] not in _FINITE_VERBS
    if len(words) < _MIN_WORDS and not is_named:
        return False
    is_verb = verb in _ALSO_NOUNS or (not verb.endswith("ing") and opens_with_order(f"{verb} it"))
    return is_verb and not _has_own_verb(rest)


def _has_own_verb(rest: Sequence[str]) -> bool:
    """Whether these words make a subject of the one before them. In "Run it when it is done", the verb is too late."""
    if rest[0] in ("of", "for"):
        return any(word in _FINITE_VERBS or word.endswith("ed") for word in rest)
    bare = list(takewhile(lambda word: word not in _JOINING_WORDS, rest))
    if not _FINITE_VERBS.isdisjoint(bare):
        return True
    bare = [word for word in bare if word not in _ADVERBS and not word.endswith("ly")]
    if len(bare) <= 1:
        return False
    following = next(word for word in [*rest, ""] if word in _JOINING_WORDS or not word)
    has_object = following in _DETERMINERS and following not in ("every", "each")
    has_plural_subject = any(
        _is_plural(noun) and word.isalpha() and not _is_plural(word) for noun, word in pairwise(bare)
    )
    return has_object or has_plural_subject or bare[-1].endswith("ed")


def _is_plural(word: str) -> bool:
    return word.isalpha() and word.endswith("s") and not word.endswith(("ss", "us"))
