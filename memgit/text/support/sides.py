"""Which of two rival claims a piece of evidence sides with."""

from typing import NamedTuple

from memgit.patterns import lazy_pattern
from memgit.text.subjects import Match, bare_text, match_subjects, read_claim
from memgit.text.support.hedges import CHANGE, FORMER, REASON, REPLACING_VERBS, UNSETTLED
from memgit.text.support.lines import has_share, plain_terms, statements
from memgit.text.support.stance import Stance, has_objection, stance_of
from memgit.text.support.standing import void_lines
from memgit.text.tokens import Sort, has_sort, is_value, terms, tokenize
from memgit.text.vocabulary import COMMON_SUBJECTS, LIGHT_VERBS, STATE_SIDES, SYNONYMS, are_opposites

# How far a "not" reaches.
_CLAUSE_END = lazy_pattern(r"[;,()。；，—]|[.!?:]\s|\sbut\s")
# Where a line may turn to another subject.
_PART_END = lazy_pattern(r"[;,。；，]\s|[.!?]\s|[。；，]|\s(?:and|but|while|whereas)\s")
# The line gives one more value, or one for a special purpose, and so leaves room for the rival's.
_BESIDE = lazy_pattern(r"(?i)\b(?:also|as well|additional(?:ly)?|in addition|a second)\b|\btoo\W*$")
_PURPOSE = lazy_pattern(r"\d\w* (?:[a-z]+ )?for (?!now\b|good\b)(?P<purpose>[^,;.]+)")
# The value is not in use yet, or not for long, or did not work.
_NOT_IN_FORCE = lazy_pattern(r"(?i)\b(?:tomorrow|temporar\w+|fail(?:s|ed)|refused|timed out|broke)\b")
# After such a verb, the new value is the one that is led up to. "Replaced vim" and "raised by 30" give none.
_REPLACING = lazy_pattern(rf"(?i)\b(?:{'|'.join(REPLACING_VERBS.split())})\b")
_LEADS_UP = lazy_pattern(r"(?i)\b(?:to|onto|with|now|back|replaced by)\b|[:=(→]|->")
_NOT_LED_UP_TO = lazy_pattern(r"(?i)\b(?:from|off|(?<!replaced )by)\b.*?(?=\bto\b|$)")

# What a line must have of the terms that set a claim apart from its rival, to state it.
_MIN_STATED_SHARE = 2 / 3
# What a text must have of the terms that two rivals share, to be on their topic.
_MIN_TOPIC_SHARE = 1 / 2


def sides_with(evidence: str, claim: str, rival: str) -> bool | None:
    """Whether `evidence` asserts `claim` at the point where it differs from `rival`. None if that is unclear."""
    ours = _Position.of(claim, rival)
    theirs = _Position.of(rival, claim)
    lines = statements(evidence)
    verdicts = {ours.is_asserted_by(line, evidence) for line in lines}
    if True in verdicts:
        return True
    if None in verdicts:
        return None
    # The claim may be there in another spelling, as "60 minutes" is "1 hour".
    if stance_of(evidence, claim) is Stance.SUPPORTS and stance_of(evidence, rival) is Stance.CONTRADICTS:
        return True
    # A number is there or not, but "it does not" and "it is disabled" can be said in many ways.
    has_many_wordings = not ours.own or not theirs.own or are_opposites(ours.own, theirs.own)
    if not has_many_wordings or not has_share(_MIN_TOPIC_SHARE, ours.common, plain_terms(evidence)):
        return False
    asserts_rival = any(theirs.is_asserted_by(line, evidence) for line in lines)
    return False if asserts_rival else None


class _Position(NamedTuple):
    """A claim as against its rival.

    For "Staging uses port 8443" against "Staging uses port 9443", `own` is the term of "8443", `common` has
    those of "Staging uses port", and `subject` has that of "Staging".
    """

    claim: str
    own: frozenset[str]
    common: frozenset[str]
    subject: frozenset[str]

    @classmethod
    def of(cls, claim: str, rival: str) -> "_Position":
        claim = bare_text(claim)
        ours = plain_terms(claim)
        theirs = plain_terms(bare_text(rival))
        own = ours - theirs
        # Where numbers differ, they are the point, and the wording around them is not.
        numbers = frozenset(filter(is_value, own))
        subject = plain_terms(read_claim(claim).subject)
        return cls(claim, numbers or own, ours & theirs, subject & theirs)

    @property
    def point(self) -> frozenset[str]:
        """The terms in dispute. If the claim has none of its own, as when only a "not" differs, that is all."""
        return self.own or self.common

    def is_asserted_by(self, line: str, evidence: str) -> bool | None:
        """Judge one line of `evidence`. None if it has the words, and may be unsure or mean another thing."""
        asserted = line if FORMER.search(self.claim) else FORMER.sub(" ", line)
        if not self._is_stated_in(asserted):
            return False
        if _is_denied(self.point, asserted) != _is_denied(self.point, self.claim):
            return False
        # A word can stand alone, as in "switched to zed". A bare number could be anything.
        stands_alone = len(self.common) <= 1 and any(term.isalpha() for term in self.own)
        clause = self._closest_clause(asserted)
        if not stands_alone and not self._is_topic_of(line, clause, evidence):
            return False
        if UNSETTLED.search(line) and not UNSETTLED.search(self.claim):
            return None
        if line in void_lines(evidence) or not self._is_in_force(clause) or self._leaves_room(clause):
            return None
        if not stands_alone and self._has_other_subject(clause):
            return None
        return None if has_objection(line, self.claim) else True

    def _is_in_force(self, clause: str) -> bool:
        statement = REASON.split(clause)[0]
        # "The build failed" does say that the build is red.
        is_the_point = _NOT_IN_FORCE.search(self.claim) or not self.own.isdisjoint(STATE_SIDES)
        if _NOT_IN_FORCE.search(statement) and not is_the_point:
            return False
        verb = _REPLACING.search(statement)
        if not verb or not self.own or _REPLACING.search(self.claim) or not self._is_stated_in(statement):
            return True
        outcome = _LEADS_UP.split(statement[verb.start() :], maxsplit=1)[1:]
        # In "zed replaced vim" the new value comes first.
        if verb[0] == "replaced" and not outcome:
            outcome = [statement[: verb.start()]] if terms(statement[verb.end() :]) else []
        return any(self._is_stated_in(_NOT_LED_UP_TO.sub("", text)) for text in outcome)

    def _leaves_room(self, clause: str) -> bool:
        """Match "staging also uses 9443" and "staging uses 9443 for admins". What was moved for a reason is gone."""
        if CHANGE.search(clause):
            return False
        if purpose := _PURPOSE.search(clause):
            return plain_terms(purpose["purpose"]).isdisjoint(plain_terms(self.claim))
        return bool(_BESIDE.search(clause)) and not _BESIDE.search(self.claim)

    def _is_stated_in(self, text: str) -> bool:
        if self.own:
            return has_share(_MIN_STATED_SHARE, self.own, plain_terms(text))
        return self.common <= plain_terms(text)

    def _closest_clause(self, text: str) -> str:
        """Return the clause that has most of the point. Of several, prefer one that names the subject."""
        clauses = _PART_END.split(text)
        return max(clauses, key=lambda clause: (len(plain_terms(clause) & self.point), self._is_named_in(clause)))

    def _is_topic_of(self, line: str, clause: str, evidence: str) -> bool:
        shares_a_word = bool(plain_terms(clause) & (self.common - LIGHT_VERBS))
        if not shares_a_word and not has_share(_MIN_TOPIC_SHARE, self.common, plain_terms(line)):
            return False
        if not self.subject or self.subject & plain_terms(line):
            return True
        # The subject may be named in another line, such as the heading, if this line has no other.
        is_named_elsewhere = bool(self.subject & plain_terms(evidence))
        return is_named_elsewhere and match_subjects(self.claim, line) is not Match.OTHER

    def _is_named_in(self, clause: str) -> bool:
        """The staging database is not named by "the production database"."""
        telling_terms = (self.subject - COMMON_SUBJECTS) or self.subject
        return telling_terms <= plain_terms(clause)

    def _has_other_subject(self, clause: str) -> bool:
        if self._is_named_in(clause):
            return False
        its_subject = plain_terms(read_claim(clause).subject)
        return bool(its_subject - plain_terms(self.claim) - COMMON_SUBJECTS)


def _is_denied(point: frozenset[str], text: str) -> bool:
    """Whether, in the clause that has most of `point`, a negation comes before the last of its terms."""
    clause = max(_CLAUSE_END.split(text), key=lambda clause: len(plain_terms(clause) & point))
    tokens = tokenize(clause)
    last = 0
    for position, token in enumerate(tokens):
        if SYNONYMS.get(token.term, token.term) in point:
            last = position
    return has_sort(tokens[:last], Sort.NEGATION)
