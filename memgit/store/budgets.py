"""Measuring a file against its limits, in the unit its host uses."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from memgit.errors import MemgitError
from memgit.formats.blocks import DELIMITER, Block, Dialect
from memgit.formats.document import Document
from memgit.formats.text import split_lines
from memgit.model import Entry, Kind
from memgit.store.layouts import CONFIG_PATH, Force, Layout, Limit, Unit
from memgit.store.snapshot import Snapshot

_DELIMITER_LINE = f"\n{DELIMITER}\n"
# Of the room that its notice leaves, OpenClaw gives these shares to the two ends of a file.
_HEAD_SHARE = 0.75
_TAIL_SHARE = 0.25
_NOTICE_CHARS = 78


@dataclass(frozen=True)
class Budget:
    """How much of one limit a file uses. `origin` says where the limit came from."""

    path: str
    unit: str
    used: int
    limit: int
    origin: str
    not_loaded: tuple[str, ...]
    """The ids of the entries that the host cuts off."""
    force: Force = field(repr=False)
    is_assumed: bool = field(repr=False)
    """The host keeps this limit in a file that is not here, so the real one may differ."""
    in_utf16: bool = field(default=False, repr=False)
    cut_off: tuple[Entry, ...] = field(default=(), repr=False)
    """The entries of `not_loaded`, since two may share an id."""
    raised_under: str | None = field(default=None, repr=False)
    """The table of the settings in which the limit can be raised, if it can be."""

    @property
    def excess(self) -> int:
        return max(self.used - self.limit, 0)

    def size_of(self, text: str) -> int:
        return size_of(text, self.unit, in_utf16=self.in_utf16)

    def cost_of(self, entry: Entry) -> int:
        """Return what removing an entry frees, its separator included."""
        separator = _DELIMITER_LINE if entry.kind is Kind.DELIMITED else "\n"
        return self.size_of(entry.raw + separator)

    def __str__(self) -> str:
        if self.unit == Unit.LINE_LENGTH:
            return f"longest line {self.used:,} of {self.limit:,} characters"
        if self.force is Force.ADVICE:
            return f"{self.used:,} {self.unit}, where about {self.limit:,} are advised"
        return f"{self.used:,} of {self.limit:,} {self.unit}"


def measure_budgets(snapshot: Snapshot, path: str) -> list[Budget]:
    rule = snapshot.rule(path)
    return [_measure(snapshot, path, limit) for limit in rule.limits] if rule else []


def max_line_chars(snapshot: Snapshot, path: str) -> int | None:
    """Return how long a line of this file should be at most, if it has such a limit."""
    budgets = measure_budgets(snapshot, path)
    return next((budget.limit for budget in budgets if budget.unit == Unit.LINE_LENGTH), None)


def is_about_user(path: str) -> bool:
    """Whether it is the file in which a host keeps what it knows of the user."""
    return posixpath.basename(path).lower() == "user.md"


def size_of(text: str, unit: str, *, in_utf16: bool = False) -> int:
    """Measure a piece of text. Characters are code points, unless they are counted `in_utf16`."""
    if unit == Unit.BYTES:
        return len(text.encode("utf-8", "replace"))
    if unit == Unit.LINES:
        return len(split_lines(text))
    if unit == Unit.LINE_LENGTH:
        return max(len(line) for line in text.split("\n"))
    if in_utf16:
        return len(text.encode("utf-16-le", "replace")) // 2
    return len(text)


def _measure(snapshot: Snapshot, path: str, limit: Limit) -> Budget:
    if limit.bytes_setting and limit.bytes_setting in snapshot.settings.budget:
        limit = limit._replace(unit=Unit.BYTES, setting=limit.bytes_setting)
    maximum, origin, is_assumed = _find_maximum(snapshot, limit)
    if limit.is_ceiling and maximum > limit.maximum:
        maximum, origin = limit.maximum, "default, which a setting can only lower"
    budget = Budget(path, limit.unit.value, 0, maximum, origin, (), limit.force, is_assumed, limit.in_utf16)
    if not (limit.is_ceiling and maximum == limit.maximum):
        budget = replace(budget, raised_under="[budget]" if limit.setting else "[[files]]")

    document = snapshot.document(path)
    if document.dialect is Dialect.DELIMITED:
        # Hermes drops exact repeats when it loads the file.
        distinct = dict.fromkeys(entry.raw.strip() for entry in document.entries)
        return replace(budget, used=len(_DELIMITER_LINE.join(distinct)))
    texts = [_counted_text(block, snapshot.layout) for block in document.blocks]
    budget = replace(budget, used=budget.size_of("".join(texts)))
    if limit.force is not Force.TRUNCATES or not budget.excess:
        return budget
    cut_off = _find_cut_off(document, texts, budget, cuts_middle=limit.cuts_middle)
    return replace(budget, not_loaded=tuple(entry.id for entry in cut_off), cut_off=cut_off)


def _find_cut_off(document: Document, texts: Sequence[str], budget: Budget, *, cuts_middle: bool) -> tuple[Entry, ...]:
    """Return the entries of which the host leaves out any part. `texts` has what it counts of each block."""
    # A host strips the end of the file before it measures it.
    size = budget.size_of("".join(texts).rstrip())
    if size <= budget.limit:
        return ()
    cut = _middle_cut(document.path, size, budget.limit) if cuts_middle else range(budget.limit, size)
    starts = [0, *accumulate(map(budget.size_of, texts))]
    cut_off = []
    for entry in document.entries:
        index = document.index_of(entry)
        end = starts[index] + budget.size_of(texts[index].rstrip())
        if end > cut.start and starts[index] < cut.stop:
            cut_off.append(entry)
    return tuple(cut_off)


def _middle_cut(path: str, size: int, limit: int) -> range:
    """Return what OpenClaw leaves out. Its notice of the cut names the file twice, and gives three sizes."""
    sizes = (int(limit * _HEAD_SHARE), int(limit * _TAIL_SHARE), size)
    notice = _NOTICE_CHARS + 2 * len(posixpath.basename(path)) + sum(len(str(number)) for number in sizes)
    room = max(limit - notice, 0)
    return range(int(room * _HEAD_SHARE), size - int(room * _TAIL_SHARE))


def _counted_text(block: Block, layout: Layout) -> str:
    """Return as much of a block as the host counts."""
    if not layout.counts_hidden_text and _is_hidden(block):
        return ""
    return block.source.replace("\r\n", "\n")


def _is_hidden(block: Block) -> bool:
    return block.kind is Kind.FRONT_MATTER or block.source.lstrip().startswith("<!--")


def _find_maximum(snapshot: Snapshot, limit: Limit) -> tuple[int, str, bool]:
    """Return the limit in force, where it came from, and whether it is only assumed.

    memgit's settings come first, then the host's, then the layout's default.
    """
    if limit.setting is None:
        return limit.maximum, CONFIG_PATH, False
    if limit.setting in snapshot.settings.budget:
        return snapshot.settings.budget[limit.setting], CONFIG_PATH, False
    host_file = snapshot.layout.host_config
    table = snapshot.layout.host_limits
    if host_file is None or table is None:
        return limit.maximum, "default", False
    if snapshot.host_config is None:
        return limit.maximum, f"default, as there is no {host_file}", True
    section = snapshot.host_config.get(table)
    value = section.get(limit.setting) if isinstance(section, dict) else None
    if value is None:
        return limit.maximum, f"default, as {host_file} sets none", False
    if not str(value).isdecimal() or not int(value):
        message = f"{host_file}: {table}.{limit.setting} is not a positive number"
        raise MemgitError("bad-config", message, "correct it, then try again")
    return int(value), host_file, False
