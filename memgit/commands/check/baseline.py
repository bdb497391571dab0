"""The settings that a check goes by, and the files that it searches for secrets."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from memgit.errors import MemgitError
from memgit.gate.changeset import Violation
from memgit.gate.levels import Levels, find_relaxations, read_levels
from memgit.model import Finding
from memgit.store.layouts import CONFIG_PATH, Layout, Role, glob_pattern, is_denied
from memgit.store.settings import Settings, read_settings
from memgit.store.snapshot import Snapshot


@dataclass(frozen=True)
class Baseline:
    """The work tree's settings apply, except that a change cannot relax its own search for secrets.

    `base` is the store before the change, and `detected` is its layout if its settings name none.
    """

    live: Snapshot
    base: Snapshot
    detected: Layout

    @cached_property
    def _base_settings(self) -> Settings:
        # Settings that were broken must not stand in the way of the change that mends them.
        with suppress(MemgitError):
            settings = read_settings(self.base.read(CONFIG_PATH))
            read_levels(settings)
            return settings
        return Settings()

    @cached_property
    def levels(self) -> Levels:
        return read_levels(self.live.settings).guarded_by(read_levels(self._base_settings))

    @cached_property
    def layouts(self) -> list[Layout]:
        """The layout of the work tree, and the one before the change if that is another."""
        earlier = self._base_settings.layout_or(self.detected)
        return [earlier] if earlier is self.live.layout else [self.live.layout, earlier]

    @property
    def searched_globs(self) -> list[str]:
        globs: list[str] = []
        for layout in self.layouts:
            globs += [*layout.globs, *_key_file_globs(layout)]
        return globs

    def is_searched(self, path: str) -> bool:
        return any(is_searched(path, layout) for layout in self.layouts)

    def relaxations(self) -> list[Finding]:
        """Warn if the change loosens the rules."""
        newly_allowed = self.live.allowed_secrets()
        if newly_allowed:
            with suppress(MemgitError):
                newly_allowed -= self.base.allowed_secrets()
        return list(find_relaxations(self._base_settings, self.live.settings, newly_allowed))

    def weigh(self, violations: Iterable[Violation]) -> list[Violation]:
        """Give violations the levels that the settings ask for, and drop those that are off."""
        weighed = []
        for violation in violations:
            for finding in self.levels.apply([violation.finding]):
                weighed.append(violation.with_finding(finding))
        return weighed


def is_searched(path: str, layout: Layout) -> bool:
    """Whether a commit of `path` is searched for secrets. A key file is no memory, but plain git can commit it."""
    globs = [rule.glob for rule in layout.rules if rule.role is not Role.INSTRUCTIONS]
    if path in (layout.host_config, *layout.key_files) or layout.rule_for(path) or _matches_any(path, globs):
        return True
    return is_denied(path) and _matches_any(path, _key_file_globs(layout))


def _key_file_globs(layout: Layout) -> list[str]:
    """Return where key files are looked for: in all of a host's home, but in a project only among its memory."""
    if layout.host_config or layout.holds_keys:
        return ["**"]
    if layout.folder:
        return [f"{layout.folder}**"]
    return []


def _matches_any(path: str, globs: Iterable[str]) -> bool:
    return any(glob_pattern(glob).fullmatch(path) for glob in globs)
