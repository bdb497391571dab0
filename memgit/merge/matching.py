"""Which life on one side is which on the other, and the last version of it that both sides had.

That is mostly the base's version. But one side may hold a copy of the other's change, as after a squash
merge. Then the merge has to start from the copy, or what was done to the entry since would not hold.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from memgit.merge.lineage import Cause, Life, Lineage, Link, Version
from memgit.merge.sides import Three
from memgit.model import Entry
from memgit.store.identity import Headings, words_in_file, words_in_place

# Two machines that run these on the same input do one thing twice. Two people who add the same words do not.
_UPKEEP_OPS = ("promote", "move", "merge")


@dataclass(frozen=True, eq=False)
class Match:
    """One entry of a merge. A life is None on a side that never had it."""

    remote: Life | None
    local: Life | None
    base: Entry | None = None
    remote_start: Version | None = None
    """The side's own version of `base`."""
    local_start: Version | None = None
    is_inferred: bool = False
    """Whether `base` is taken to be a copy although no trailer says so."""


def match_lives(lineages: Three[Lineage]) -> list[Match]:
    """Return a match for every life of either side."""
    base, remote, local = lineages
    matches = list(_Copies(lineages).find())
    taken_remotely = {match.remote for match in matches}
    taken_locally = {match.local for match in matches}

    for life, (entry, version) in base.standing.items():
        # If one side's life went on as a copy of another entry, that side has let this one go.
        if life not in taken_remotely and life not in taken_locally:
            matches.append(Match(life, life, entry, version, version))
        elif life not in taken_remotely:
            matches.append(Match(life, None, _unless_back(entry, remote.latest[life]), remote_start=version))
        elif life not in taken_locally:
            matches.append(Match(None, life, _unless_back(entry, local.latest[life]), local_start=version))
        taken_remotely.add(life)
        taken_locally.add(life)
    matches += [Match(life, None) for life in remote.latest if life not in taken_remotely]
    matches += [Match(None, life) for life in local.latest if life not in taken_locally]
    return matches


def _unless_back(base: Entry, latest: Version) -> Entry | None:
    """A copy that lacks an entry is a copy of its removal too, which does not hold against its return."""
    return None if any(version.is_removal for version in latest.back_to()) else base


class _Copies:
    """Finds the versions that both sides made since the base, where one is a copy of the other."""

    def __init__(self, lineages: Three[Lineage]) -> None:
        self._lineages = lineages
        base, remote, local = lineages.map(lambda lineage: [found.entry for found in lineage.standing.values()])
        self._remote_headings = Headings(base, remote)
        self._local_headings = Headings(base, local)
        self._remote_versions = self._made_on(lineages.remote)
        self._local_versions = self._made_on(lineages.local)
        self._shared: Counter[Cause] = Counter()
        """How many of a commit's changes the other side has made too."""
        self._own: Counter[Cause] = Counter()
        self._count(self._remote_versions, self._local_versions)
        self._count(self._local_versions, self._remote_versions)

    def find(self) -> Iterator[Match]:
        remote_by_signature: dict[Hashable, list[Version]] = defaultdict(list)
        for version in self._remote_versions:
            remote_by_signature[self._signature(version)].append(version)

        taken_remotely: set[Life] = set()
        taken_locally: set[Life] = set()
        for local in self._local_versions:
            if local.life in taken_locally:
                continue
            candidates = remote_by_signature.get(self._signature(local), ())
            for remote in sorted(candidates, key=lambda version: version.life is not local.life):
                if remote.life not in taken_remotely and self._can_match(remote, local):
                    taken_remotely.add(remote.life)
                    taken_locally.add(local.life)
                    yield self._match(remote, local)
                    break

    def _made_on(self, side: Lineage) -> list[Version]:
        """Return the versions that commits made, each life's newest first."""
        versions = []
        for life, latest in side.latest.items():
            since_base = latest.back_to(self._lineages.base.latest.get(life))
            versions += [version for version in since_base if version.cause.time is not None]
        return versions

    def _count(self, versions: Sequence[Version], others: Sequence[Version]) -> None:
        signatures = set(map(self._signature, others))
        for version in versions:
            counts = self._shared if self._signature(version) in signatures else self._own
            counts[version.cause] += 1

    def _match(self, remote: Version, local: Version) -> Match:
        _, remote_side, local_side = self._lineages
        is_last_on_both = remote_side.is_latest(remote) and local_side.is_latest(local)
        # Without a base, two equal additions are merged as such: with the earlier of their dates.
        base = None if local.is_removal or is_last_on_both else local.entry
        is_inferred = not (remote.is_recorded and local.is_recorded) or _has_root(remote, local)
        return Match(remote.life, local.life, base, remote, local, is_inferred)

    def _can_match(self, remote: Version, local: Version) -> bool:
        is_one_removal = remote.is_removal and remote.life is local.life
        if not (is_one_removal or self._is_one_place(remote.entry, local.entry)):
            return False
        # Had one side copied the other's rewording, it would not still have the entry as it was.
        if self._is_untouched(remote.life, self._lineages.local):
            return False
        return not self._is_untouched(local.life, self._lineages.remote) and self._is_copy(remote, local)

    def _is_one_place(self, remote: Entry, local: Entry) -> bool:
        return self._remote_headings.is_one_place(local, remote) or self._local_headings.is_one_place(remote, local)

    def _is_copy(self, remote: Version, local: Version) -> bool:
        if _has_root(remote, local):
            return True
        if remote.is_recorded and local.is_recorded:
            is_one_commit = remote.cause.run is not None and remote.cause.run == local.cause.run
            return is_one_commit or _is_same_upkeep(remote, local)

        unrecorded = [version.cause for version in (remote, local) if not version.is_recorded]
        if local.is_removal:
            # A wiped file also removes what the other side forgot, and its restoring must not bring that back.
            return any(self._shared[cause] > self._own[cause] for cause in unrecorded)
        if any(cause.is_squash or self._shared[cause] > 1 for cause in unrecorded):
            return True
        if remote.life is not local.life and (self._is_known_old(remote) or self._is_known_old(local)):
            return False
        # One line in common may be a squash, or the same thing learned twice. The later word holds.
        return not (
            _is_written_after(remote, self._lineages.local.latest[local.life])
            or _is_written_after(local, self._lineages.remote.latest[remote.life])
        )

    def _is_known_old(self, version: Version) -> bool:
        """Whether it comes from an entry of the base with no guess on the way, and so is that entry and no other."""
        is_old = version.life in self._lineages.base.standing
        return is_old and all(earlier.link is Link.KNOWN for earlier in version.back_to())

    def _is_untouched(self, life: Life, side: Lineage) -> bool:
        original = self._lineages.base.latest.get(life)
        return original is not None and side.is_latest(original)

    def _signature(self, version: Version) -> Hashable:
        """What a copy has in common with its original. A squash skips what came before a removal."""
        if version.is_removal and version.life in self._lineages.base.standing:
            return version.life
        return version.is_removal, words_in_file(version.entry), version.entry.sources


def _is_same_upkeep(remote: Version, local: Version) -> bool:
    """Whether upkeep did one thing on both sides: to one entry, or to two that it wrote itself."""
    versions = [remote, local]
    if remote.life is not local.life:
        versions += [remote.first, local.first]
    return all(version.cause.op in _UPKEEP_OPS for version in versions)


def _has_root(remote: Version, local: Version) -> bool:
    """Whether either came with a first commit. Two stores that began apart began as copies of one folder."""
    return remote.cause.is_root or local.cause.is_root


def _is_written_after(version: Version, withdrawal: Version) -> bool:
    """Whether a version was written when the other side had removed, reworded or moved those words already."""
    is_withdrawn = withdrawal.is_removal or words_in_place(withdrawal.entry) != words_in_place(version.entry)
    # A rebased commit keeps its date, but it came after those below it all the same.
    withdrawn_at = max(earlier.cause.time or 0 for earlier in withdrawal.back_to())
    return is_withdrawn and (version.cause.time or 0) > withdrawn_at
