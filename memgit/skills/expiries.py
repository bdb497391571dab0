"""Where claims have expired, for `status`. Only a file that has changed since the last time is read for claims."""

from collections.abc import Iterator, Sequence

from memgit.history.index import Index
from memgit.history.index.memo import Key, key_of
from memgit.messages import place
from memgit.skills.claims import claims_in_file, files_to_scan, read_confirmations
from memgit.skills.library import SkillLibrary
from memgit.skills.wording import may_hold_claims

_Expiry = Sequence[int]
"""A claim's line, and the ordinal of the day on which it expires."""


def find_expired(library: SkillLibrary, index: Index) -> Iterator[str]:
    """Yield the place of each expired claim, as PATH:LINE."""
    snapshot = library.snapshot
    files = files_to_scan(library, snapshot)
    are_suspect = index.results_of("may hold claims", may_hold_claims, [(snapshot.text(path),) for path in files])
    suspects = [path for path, is_suspect in zip(files, are_suspect, strict=True) if is_suspect]
    confirmations = read_confirmations(snapshot)
    terms = key_of("expiries of claims", confirmations, library.settings.negative_claim_ttl_days)
    keys = [_key_of_file(library, path, files[path], terms) for path in suspects]
    today = library.now.date().toordinal()
    learned: dict[Key, list[_Expiry]] = {}
    for path, key, expiries in zip(suspects, keys, index.recall(keys), strict=True):
        if expiries is None:
            claims = claims_in_file(library, snapshot, path, files[path], confirmations)
            expiries = [(claim.line, claim.expires.toordinal()) for claim in claims]
            # An uncommitted claim dates from whichever day it is.
            if all(claim.written != library.now.date() for claim in claims):
                learned[key] = expiries
        yield from (place(path, line) for line, expires in expiries if today >= expires)
    index.remember(learned)


def _key_of_file(library: SkillLibrary, path: str, skill_name: str | None, terms: Key) -> Key:
    return key_of(terms, path, skill_name, library.snapshot.text(path), library.facts.versions_of(path))
