"""Measuring a file against its limits, in the unit its host uses."""

from dataclasses import dataclass, field
from itertools import accumulate

from memgit.errors import MemgitError
from memgit.formats.blocks import DELIMITER, Block, Dialect
from memgit.formats.text import split_lines
from memgit.model import Entry, Kind
from memgit.store.layouts import CONFIG_PATH, Force, Layout, Limit, Unit
from memgit.store.snapshot import Snapshot

_DELIMITER_LINE = f"\n{DELIMITER}\n"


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

    @property
    def excess(self) -> int:
        return max(self.used - self.limit, 0)

    def __str__(self) -> str:
        if self.unit == Unit.LINE_LENGTH:
            return f"longest line {self.used:,} of {self.limit:,} characters"
        about = "about " if self.force is Force.ADVICE else ""
        return f"{self.used:,} of {about}{self.limit:,} {self.unit}"


def measure_budgets(snapshot: Snapshot, path: str) -> list[Budget]:
    rule = snapshot.rule(path)
    return [_measure(snapshot, path, limit) for limit in rule.limits] if rule else []


def max_line_chars(snapshot: Snapshot, path: str) -> int | None:
    """Return how long a line of this file should be at most, if it has such a limit."""
    budgets = measure_budgets(snapshot, path)
    return next((budget.limit for budget in budgets if budget.unit == Unit.LINE_LENGTH), None)


def size_of(text: str, unit: str) -> int:
    """Measure a piece of text. Characters are code points."""
    if unit == Unit.BYTES:
        return len(text.encode("utf-8", "replace"))
    if unit == Unit.LINES:
        return len(split_lines(text))
    if unit == Unit.LINE_LENGTH:
        return max(len(line) for line in text.split("\n"))
    return len(text)


def cost_of(entry: Entry, unit: str) -> int:
    """Return what removing an entry frees, its separator included."""
    separator = _DELIMITER_LINE if entry.kind is Kind.DELIMITED else "\n"
    return size_of(entry.raw + separator, unit)


def _measure(snapshot: Snapshot, path: str, limit: Limit) -> Budget:
    maximum, origin, is_assumed = _find_maximum(snapshot, limit)
    document = snapshot.document(path)
    not_loaded: tuple[str, ...] = ()
    if document.dialect is Dialect.DELIMITED:
        # Hermes drops exact repeats when it loads the file.
        distinct = dict.fromkeys(entry.raw.strip() for entry in document.entries)
        used = len(_DELIMITER_LINE.join(distinct))
    else:
        texts = [_counted_text(block, snapshot.layout) for block in document.blocks]
        used = size_of("".join(texts), limit.unit)
        if limit.force is Force.TRUNCATES and used > maximum:
            block_ends = list(accumulate(size_of(text, limit.unit) for text in texts))
            cut_off = [entry for entry in document.entries if block_ends[document.index_of(entry)] > maximum]
            not_loaded = tuple(entry.id for entry in cut_off)
    return Budget(path, limit.unit.value, used, maximum, origin, not_loaded, limit.force, is_assumed)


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
