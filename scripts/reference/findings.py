"""The page of findings, from the registry of rules."""

from collections.abc import Iterable

from memgit.gate.levels import CODES
from memgit.gate.registry import REMARKS, RULES, Fault
from scripts.reference.markdown import table

_PAGE = """\
# Findings

`memgit check` and the git hooks print each finding with its code in brackets, and exit 1 if one is an error.
The level below is that of a fault which a change brings or makes worse. An older fault is a warning, so that a messy
store can be repaired a step at a time.

`[check]` in the [settings](settings.md) can switch off each of these codes, or give it the other level:

{settable}
A *hot file* is one that the agent loads in every conversation. A *hard cap* is a size past which the host refuses to
write, as Hermes does. `verify` has [verdicts](verdicts.md) of its own.

## From memgit's own commands

{own}
## About the check itself

{remarks}"""


def render() -> str:
    faults = [fault for rule in RULES for fault in rule.faults]
    return _PAGE.format(
        settable=_table(fault for fault in faults if fault.code in CODES),
        own=_table(fault for fault in faults if fault.code not in CODES),
        remarks=_table(REMARKS),
    )


def _table(faults: Iterable[Fault]) -> str:
    rows = [(f"`{fault.code}`", fault.level, fault.meaning) for fault in sorted(faults)]
    return table(("Code", "Level", "Meaning"), rows)
