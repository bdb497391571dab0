"""The two stores of a merge, and what of the other's files may come into this one."""

import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from memgit.engine.plan import Plan
from memgit.gate.rules.new_secrets import allow_remedy
from memgit.messages import counted
from memgit.model import Finding
from memgit.projects.past import Past
from memgit.projects.portions import Portion
from memgit.projects.record import Record, block_key, block_keys
from memgit.remedies import Remedy
from memgit.secrets import Secret, find_secrets
from memgit.store.layouts import Role
from memgit.store.retractions import find_retracted
from memgit.store.snapshot import Snapshot


class Source(NamedTuple):
    """The store that is merged, as it is on disk."""

    root: Path
    snapshot: Snapshot
    commit: str | None


class Intake:
    """A `path` is one of their files, and `here` one of ours."""

    def __init__(self, plan: Plan, source: Source, past: Past, env: Mapping[str, str]) -> None:
        self.plan = plan
        self.source = source
        self.theirs = source.snapshot
        self.ours = plan.snapshot
        self.record = Record(plan.snapshot, source.root, env)
        self.past = past
        self._allowed = plan.snapshot.allowed_secrets()
        self._by_folded_path = {folded(here): here for here in self.ours.paths(Role.TOPIC, Role.HOT)}

    def whole(self, path: str) -> Portion:
        return Portion(self.theirs.any_document(path).blocks)

    def wanted(self, path: str, here: str) -> Portion:
        """Return their file without what an earlier merge took, and without what this store has let go."""
        taken = self.record.taken(path)
        portion = self.whole(path).without(taken.blocks if taken else ())
        new_keys = portion.keys - block_keys(self.ours, here)
        if not new_keys:
            return portion
        unwanted = new_keys & self.past.let_go(here)
        for entry in self.theirs.any_document(path).entries:
            if entry.id in new_keys and find_retracted(self.ours, entry.text):
                unwanted.add(entry.id)
        if unwanted:
            first = next(block for block in portion.blocks if block_key(block) in unwanted)
            message = f"left out {counted(len(unwanted), 'entry')} that this store has removed, reworded or retracted"
            self.report(Finding("left-out", "note", path, first.line, message))
        return portion.without(unwanted)

    def namesake(self, path: str) -> str:
        """Return the path that their file would have here, in the spelling of a file that is here already."""
        here = self.ours.layout.folder + path.removeprefix(self.theirs.layout.folder)
        if here in self.ours.paths(Role.TOPIC):
            return here
        return self._by_folded_path.get(folded(here), here)

    def secrets_in(self, text: str) -> list[Secret]:
        return find_secrets(text, self._allowed)

    def report_secret(self, path: str, line: int | None, secret: Secret) -> None:
        message = f"not merged, since this looks like a secret ({secret.kind})"
        fix = Remedy("take it out and merge again; ", allow_remedy(secret))
        self.report(Finding("secret", "warning", path, line, message, fix))

    def report(self, finding: Finding) -> None:
        """Report on one of their files, by its whole path."""
        self.plan.findings.append(replace(finding, path=f"{self.source.root}/{finding.path}"))


def folded(path: str) -> str:
    """Names that fold alike are one file on macOS."""
    return unicodedata.normalize("NFC", path).casefold()
