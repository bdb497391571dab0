"""The `[check]` settings, which switch a rule off or change what its findings weigh."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from memgit.gate.registry import Stage, codes_of, rules_at
from memgit.model import Finding
from memgit.store.layouts import CONFIG_PATH
from memgit.store.settings import Settings, bad_setting, read_table
from memgit.store.snapshot import ALLOWED_SECRETS, state_path

CODES = codes_of(rules_at(Stage.COMMIT | Stage.CHANGE))
"""The codes that settings may name."""


class Levels(NamedTuple):
    """The codes to drop, to warn about, and to fail on."""

    off: tuple[str, ...] = ()
    warn: tuple[str, ...] = ()
    error: tuple[str, ...] = ()

    def level_of(self, finding: Finding) -> str | None:
        """Return None if the finding's rule is off."""
        if finding.code in self.off:
            return None
        if finding.code in self.warn:
            return "warning"
        if finding.code in self.error:
            return "error"
        return finding.level

    def apply(self, findings: Iterable[Finding]) -> list[Finding]:
        weighed = []
        for finding in findings:
            if level := self.level_of(finding):
                weighed.append(replace(finding, level=level))
        return weighed

    def relaxes(self, code: str) -> bool:
        return code in self.off or code in self.warn

    def guarded_by(self, earlier: "Levels") -> "Levels":
        """Keep the search for secrets as strict as it was, so that no change can excuse its own."""
        if "secret" in earlier.off or not self.relaxes("secret"):
            return self
        off = [code for code in self.off if code != "secret"]
        warn = [code for code in self.warn if code != "secret"]
        if "secret" in earlier.warn:
            warn.append("secret")
        return self._replace(off=tuple(off), warn=tuple(warn))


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
    raises_percent = after.gate.mass_loss_percent > before.gate.mass_loss_percent
    raises_minimum = after.gate.mass_loss_minimum > before.gate.mass_loss_minimum
    if raises_percent or raises_minimum:
        changes.append("raise the threshold of mass-loss")
    if changes:
        fix = "make sure that is meant; the search for secrets is relaxed only for later changes"
        yield Finding("check-relaxed", "warning", CONFIG_PATH, 1, f"the new settings {', '.join(changes)}", fix)
    if newly_allowed:
        message = f"newly allowed, and so not reported as a secret: {', '.join(sorted(newly_allowed))}"
        fix = "make sure that each is a false alarm"
        yield Finding("check-relaxed", "warning", state_path(ALLOWED_SECRETS), 1, message, fix)
