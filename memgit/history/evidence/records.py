"""`sha256:DIGEST`: an observation, cited by the digest of its line."""

from collections.abc import Iterator
from hashlib import sha256

from memgit.formats.refs import KindValueRef, Ref
from memgit.history.evidence.kind import Passage, Places
from memgit.history.evidence.outside import OutsideEvidence
from memgit.history.past_files import FileText
from memgit.store.layouts import Role


class ObservationRecords(OutsideEvidence):
    """`reflect` also cites inventories and imported items by digest, so one that is not found is an outside ref."""

    def owns(self, ref: Ref) -> bool:
        return isinstance(ref, KindValueRef) and ref.kind == "sha256"

    def passages(self, ref: KindValueRef, places: Places) -> list[Passage]:
        for file in _observation_files(places):
            for number, line in enumerate(file.text.split("\n"), 1):
                if sha256(line.encode("utf-8", "replace")).hexdigest() == ref.value:
                    return [Passage(str(ref), file.path, file.path, number, file.commit, line)]
        return []


def _observation_files(places: Places) -> Iterator[FileText]:
    """Yield the live files and then their past versions, since a record may have expired."""
    paths = places.snapshot.paths(Role.OBSERVATIONS)
    for path in paths:
        yield FileText(None, path, places.snapshot.text(path))
    for path in paths:
        yield from places.past.versions(Role.OBSERVATIONS, path)
