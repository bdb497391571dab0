"""The codes that `check` reports, and the settings that change what they weigh."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from memgit.model import Finding
from memgit.store.layouts import CONFIG_PATH
from memgit.store.settings import Settings, bad_setting, read_table
from memgit.store.snapshot import state_path

CODES = (
    *("secret", "source-missing", "conflict-marker", "retracted", "over-budget"),
    *("log-deleted", "log-rewritten", "mass-loss", "protected-removed", "read-only"),
    *("duplicate-heading", "duplicate-entry", "orphan-topic", "dead-pointer"),
    *("recall-duplicate", "recall-missing", "recall-orphan"),
)


@dataclass(frozen=True)
class Levels:
    """The `[check]` table: the codes to drop, to warn about, and to fail on."""

    off: tuple[str, ...] = ()
    warn: tuple[str, ...] = ()
    error: tuple[str, ...] = ()

    def apply(self, findings: Iterable[Finding], *, are_new: bool = True) -> list[Finding]:
        """What is not new never fails, so that a messy store can be repaired a step at a time."""
        kept = (finding for finding in findings if finding.code not in self.off)
        return [replace(finding, level=self._level(finding) if are_new else "warning") for finding in kept]

    def _level(self, finding: Finding) -> str:
        return "warning" if finding.code in self.warn else "error" if finding.code in self.error else finding.level

    def relaxes(self, code: str) -> bool:
        return code in self.off or code in self.warn

    def guarded_by(self, earlier: "Levels") -> "Levels":
        """Keep the search for secrets as strict as it was, so that no change can excuse its own."""
        if "secret" in earlier.off or not self.relaxes("secret"):
            return self
        off, warn = (tuple(code for code in codes if code != "secret") for codes in (self.off, self.warn))
        return replace(self, off=off, warn=(*warn, "secret") if "secret" in earlier.warn else warn)


def read_levels(settings: Settings) -> Levels:
    levels = read_table(Levels(), settings.tables.get("check", {}), "check")
    named = [*set(levels.off), *set(levels.warn), *set(levels.error)]
    for code in named:
        if code not in CODES:
            raise bad_setting(f"[check] names {code!r}, which is not one of {', '.join(sorted(CODES))}")
        if named.count(code) > 1:
            raise bad_setting(f"[check] lists {code!r} under more than one of off, warn and error")
    return levels


def find_relaxations(before: Settings, after: Settings, newly_allowed: Collection[str]) -> Iterator[Finding]:
    """Say so when a change loosens the rules that judge it."""
    old, new = read_levels(before), read_levels(after)
    changes = [f"switch off {code}" for code in new.off if code not in old.off]
    changes += [f"make {code} a warning" for code in new.warn if not old.relaxes(code)]
    if before.layout and before.layout != after.layout:
        changes.append(f"leave the {before.layout} layout")
    if any(getattr(after.gate, key) > getattr(before.gate, key) for key in ("mass_loss_percent", "mass_loss_minimum")):
        changes.append("raise the threshold of mass-loss")
    if changes:
        fix = "make sure that is meant; the search for secrets is relaxed only for later changes"
        yield Finding("check-relaxed", "warning", CONFIG_PATH, 1, f"the new settings {', '.join(changes)}", fix)
    if newly_allowed:
        message = f"newly allowed, and so not reported as a secret: {', '.join(sorted(newly_allowed))}"
        fix = "make sure that each is a false alarm"
        yield Finding("check-relaxed", "warning", state_path("allowed-secrets"), 1, message, fix)
