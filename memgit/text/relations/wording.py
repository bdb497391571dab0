"""One of the two texts that are compared, cut into the tokens that carry its meaning."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from memgit.text.differences import content
from memgit.text.subjects import Form, ParsedClaim, read_claim
from memgit.text.tokens import VALUE_SORTS, Sort, Token, terms
from memgit.text.vocabulary import EVENT_VERBS, MANY_VALUED

# A text reports an event if it has the verb of one among this many tokens at its start.
_EVENT_VERB_TOKENS = 4


class Wording(NamedTuple):
    """A claim and the tokens of it that carry meaning."""

    claim: ParsedClaim
    tokens: Sequence[Token]

    @classmethod
    def read(cls, text: str) -> "Wording":
        claim = read_claim(text)
        return cls(claim, content(claim.text))

    @property
    def keys(self) -> list[str]:
        return [token.key for token in self.tokens]

    def terms(self, sort: Sort | None = None) -> frozenset[str]:
        return frozenset(token.term for token in self.tokens if sort is None or token.sort is sort)

    def without(self, other: "Wording") -> "Wording":
        shared = set(other.keys)
        return Wording(self.claim, [token for token in self.tokens if token.key not in shared])

    @property
    def value_sorts(self) -> set[Sort]:
        return {token.sort for token in self.tokens} & VALUE_SORTS

    @property
    def has_name(self) -> bool:
        return any(token.sort is Sort.WORD and not token.spelling.islower() for token in self.tokens)

    @property
    def is_event(self) -> bool:
        """Whether it reports something that happened, which a later report does not contradict."""
        return any(token.spelling.lower() in EVENT_VERBS for token in self.tokens[:_EVENT_VERB_TOKENS])

    @property
    def is_many_valued(self) -> bool:
        """Whether it gives one of several values, as "User likes tea" and "Hobbies: chess" do."""
        label = content(self.claim.subject) if self.claim.form is Form.LABEL else []
        value = content(self.claim.value)
        if label and label[-1].term in MANY_VALUED:
            return True
        if value and value[0].term in MANY_VALUED:
            return True
        if not label or not value:
            return False
        is_plural_label = re.search(r"[^su]s$", label[-1].spelling) is not None
        return is_plural_label and value[0].sort is Sort.WORD


def is_relabelled(old: Wording, new: Wording) -> bool:
    return are_both(Form.LABEL, old, new) and terms(old.claim.subject) != terms(new.claim.subject)


def are_both(form: Form, old: Wording, new: Wording) -> bool:
    return old.claim.form is form and new.claim.form is form
