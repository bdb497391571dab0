"""Whether an entry's words say that a thing it names is there now, in this project.

"`old.py` was removed" is true because the file is gone, and so is "2026-03-01: fixed a bug in `old.py`".
An account of past work that has no date can still be taken for a claim about the code.
"""

import re
from bisect import bisect_right
from collections.abc import Collection
from functools import cached_property

from memgit.commands.verify.project.mentions import Mention
from memgit.commands.verify.project.reading import CODE
from memgit.formats.entries import read_stamp
from memgit.model import Entry, Kind
from memgit.patterns import lazy_pattern

_NAME = "\ufffc"
# On each side of a name. A pasted list can be one sentence, and is not read again for every name in it.
_MAX_CONTEXT_CHARS = 1000
_SENTENCE_END = lazy_pattern(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?][*_)\"]*\s+(?!(?:It|This|That|They|Both)\b)|\n|。")
_CLAUSE_END = lazy_pattern(r"[;:]\s|\s[—–-]\s|,\s+(?:but|and|so|use)\b")

# "Old rows are removed by `prune.py`" tells what the file does, and not what happened to it.
_GONE = lazy_pattern(
    r"(?<!\bare )(?<!\bbe )(?<!\bget )(?<!\bgets )\b(?:removed|deleted|dropped|renamed|replaced|retired|superseded)\b"
    r"(?! (?:rows?|records?|items?|users?|accounts?|lines?)\b)"
    r"|(?<!\bare )(?<!\bbe )(?<!\bis )\b(?:moved|migrated|split|merged|folded|ported)\b"
    r"(?=.{0,120}\b(?:to|into|from|out)\b)"
    r"|\b(?:gone|formerly|previously|originally|used to (?:be|live|have|hold)|no longer|any ?more|obsolete|defunct"
    r"|legacy|deprecated|(?:does|do|did)(?: not|n['’]t) exist|never existed|is now|are now|now lives?|became)\b"
    r"|\b(?:removid|apagad|exclu[ií]d|deletad|renomead|substitu[ií]d|movid|eliminad|renombrad|borrad)[oa]s?\b"
    r"|\b(?:não existe|ya no|supprimée?s?|renommée?s?|entfernt|gelöscht|umbenannt)\b|删除|移除|废弃|重命名|削除|廃止",
    re.IGNORECASE,
)
_DISOWNED_BEFORE = lazy_pattern(
    r"(?:\b(?:no|not|never|without|avoid|(?:instead of|rather than)(?: \w+ing)?|old|former|was|were"
    r"|replaces|supersedes|ex)\b"
    r"|(?:\b(?:not|never|no)|n['’]t) (?:ever )?(?:use|using|(?:re-?)?(?:create|add|introduce)|call|run|import|restore"
    r"|bring back|look for)\b[^.;,]{0,40}?"
    r"|\b(?:create|generates?|creates|writes|produces|outputs))"
    rf"(?:[\s:*_(\[]|\b(?:an?|the|any|new|in|called|named|or|nor)\b|{_NAME}++,?)*+$",
    re.IGNORECASE,
)
_DISOWNED_AFTER = lazy_pattern(
    r"^[\s*_)]*(?:→|->|=>)|\b(?:must|should|may|can) ?(?:not|never) be (?:used|(?:re-?)?created|added|called|run)\b"
    r"|^\W*(?:\w+ )?(?:if (?:it|one|there)|if present|when present)\b|^\W*(?:\w+ )?(?:was|were|had)\b",
    re.IGNORECASE,
)
_IS_THE_WAY_NOW = lazy_pattern(
    r"(?:(?:[;:,—] |\b(?:so|and) )(?:use|see|run|call|edit)|\bnow(?: lives?| is)?(?: in| at| under)?)"
    rf"[\s*_(\[{_NAME}]*$",
    re.IGNORECASE,
)
_PRESENT = lazy_pattern(r"\b(?:is|are|lives?|holds?|has|uses?|runs?|see|must|always|never|should|needs?)\b", re.I)
_ASIDE = lazy_pattern(r"\([^()]*\)")
_COMMIT = r"(?:`(?=[a-f]*\d)[0-9a-f]{7,40}`|commit [0-9a-f]{7}|PR ?#?\d+)"
_NAMES_COMMIT = lazy_pattern(_COMMIT)
_DELIVERED = lazy_pattern(
    rf"\b(?:(?i:merged|committed|shipped|landed)|DONE|COMPLETE)\b[^.\n]{{0,40}}(?:{_COMMIT}|\d{{4}}-\d\d-)"
)
_EXAMPLE = lazy_pattern(
    r"(?:\be\.g\.|\bfor (?:example|instance)|\bexamples?:|\bsuch as)[^;)]*$|\blike \W*$", re.IGNORECASE
)
_PAST_VERB = (
    r"(?:[a-z]{2,}(?<!e)ed|wrote|rewrote|built|ran|made|found|broke|took|did|had|was|were|got|went|saw|caught|lost)"
)
_HAS_PAST_VERB = lazy_pattern(rf"(?<!\bis )(?<!\bare )(?<!\bbe )\b{_PAST_VERB}\b", re.IGNORECASE)
_OPENS_WITH_DEED = lazy_pattern(
    r"[\W\d]*(?:(?:I|we) )?(?:fixed|added|wrote|rewrote|ran|shipped|landed|refactored|debugged|updated|created"
    r"|implemented|reverted|patched|investigated|reviewed|found|tried|edited|changed)"
    rf" (?:an?|the|that|in|two|\d|{_NAME}|bug)",
    re.IGNORECASE,
)
_WHEN = lazy_pattern(
    r"(?<!since )(?<!as of )\b\d{4}-\d\d-\d\d\b|\b(?:yesterday|last (?:week|month|year)|ago)\b|(?<!\w)#\d+\b", re.I
)
_PAST_HEADING = lazy_pattern(
    r"^\W*(?:change ?log|history|removed|deleted|deprecated|legacy|retired|obsolete|done|completed|archived?)"
    r"(?: \w+)?\W*$",
    re.IGNORECASE,
)
_OTHER_REPOSITORY = lazy_pattern(
    r"\b(?:upstream(?:['’]s)?|(?:other|another|separate|sibling|their) (?:repo|repository|project))\b"
    r"|\b(?:in|of|from) (?:the |our )?[`*]*(?P<name>[\w./-]+)[`*]* (?:repo|repository)\b"
    r"|\b(?:repo|repository) `(?P<quoted>[\w./-]+)`",
    re.IGNORECASE,
)
_OTHER_BRANCH = lazy_pattern(
    r"\b(?:on|in) (?:the |our )?[`*]*(?P<name>[\w./-]+)[`*]* branch\b"
    r"|\b(?:on|in) (?:the )?branch (?:`|(?=[a-z]*[\d/_-]))(?P<quoted>[\w./-]+)",
    re.IGNORECASE,
)
_OUTSIDE_FOLDER = lazy_pattern(r"(?:\bcd| -C| --(?:prefix|cwd|dir|directory))[ =][\"']?((?:[/~]|\.\./)[\w./~-]*)")
_WORDS_FOR_OURS = frozenset(
    "this the our same main master trunk default feature git current a any each every whole your".split()
)


class Wording:
    """`project_names` are what this project and its current branch are called, in lower case."""

    def __init__(self, entry: Entry, mentions: Collection[Mention], project_names: Collection[str]) -> None:
        self._entry = entry
        self._project_names = project_names
        self._names = {mention.name for mention in mentions}
        # A name such as `remove_legacy` says nothing, and its dots end no sentence.
        characters = list(CODE.sub(lambda code: _NAME * len(code[0]) if code["span"] else code[0], entry.text))
        for mention in mentions:
            characters[mention.start : mention.end] = _NAME * (mention.end - mention.start)
        self._words = "".join(characters)

    def asserts(self, mention: Mention, new_name: str | None) -> bool:
        # An entry that has both names knows of the change, in whatever language it tells of it.
        if new_name in self._names or any(map(_PAST_HEADING.match, self._entry.headings)):
            return False
        start, end = self._sentence_around(mention)
        if self._is_elsewhere(self._entry.text[start:end]) or self._is_elsewhere(self._entry.section):
            return False
        before = self._words[start : mention.start].rstrip(_NAME)
        after = self._words[mention.end : end].lstrip(_NAME)
        clause_before = _CLAUSE_END.split(before)[-1]
        if _DISOWNED_BEFORE.search(clause_before) or _DISOWNED_AFTER.search(after) or _EXAMPLE.search(before):
            return False
        if _GONE.search(after) or self._is_listed_as_gone(start):
            return False
        # "`a.py` is gone; use `b.py`" stands by the second.
        if _GONE.search(self._words, start, end) and not _IS_THE_WAY_NOW.search(before):
            return False
        clause = _ASIDE.sub("", f"{clause_before} {_NAME} {_CLAUSE_END.split(after)[0]}")
        return not self._is_past_event(clause, start, end)

    def _sentence_around(self, mention: Mention) -> tuple[int, int]:
        breaks = self._sentence_breaks
        passed = bisect_right(breaks, mention.start, key=re.Match.end)
        start = breaks[passed - 1].end() if passed else 0
        end = breaks[passed].start() if passed < len(breaks) else len(self._words)
        return max(start, mention.start - _MAX_CONTEXT_CHARS), min(end, mention.end + _MAX_CONTEXT_CHARS)

    @cached_property
    def _sentence_breaks(self) -> list[re.Match[str]]:
        return [] if self._entry.kind is Kind.ROW else list(_SENTENCE_END.finditer(self._words))

    @cached_property
    def _reports_delivery(self) -> bool:
        return bool(_DELIVERED.search(self._entry.text))

    def _is_past_event(self, clause: str, start: int, end: int) -> bool:
        """`clause` is the mention's own part of the sentence between `start` and `end`."""
        # A stamp says when the entry was written, and any entry may have one.
        sentence = read_stamp(self._words[start:end]).body
        if _OPENS_WITH_DEED.match(read_stamp(clause).body):
            return True
        if _PRESENT.search(clause):
            return False
        if _OPENS_WITH_DEED.match(sentence) or self._reports_delivery:
            return True
        is_dated = (
            _WHEN.search(sentence) or _WHEN.match(self._words.lstrip("*_( |")) or _WHEN.search(self._entry.section)
        )
        names_commit = _NAMES_COMMIT.search(self._entry.text, start, end)
        return bool((is_dated or names_commit) and _HAS_PAST_VERB.search(clause))

    def _is_listed_as_gone(self, start: int) -> bool:
        """Whether it is a child of a line such as "Removed in the rewrite:"."""
        first_line, line_break, _ = self._words[: min(start, _MAX_CONTEXT_CHARS)].partition("\n")
        return bool(line_break and first_line.rstrip("*_ ").endswith(":") and _GONE.search(first_line))

    def _is_elsewhere(self, text: str) -> bool:
        for found in (*_OTHER_REPOSITORY.finditer(text), *_OTHER_BRANCH.finditer(text)):
            name = (found["name"] or found["quoted"] or "").lower().rstrip(".").rpartition("/")[2]
            if name not in _WORDS_FOR_OURS and name not in self._project_names:
                return True
        folders = _OUTSIDE_FOLDER.findall(text)
        return any(set(folder.lower().split("/")).isdisjoint(self._project_names) for folder in folders)
