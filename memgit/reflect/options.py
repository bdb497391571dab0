"""The modes, options and settings of `reflect run`, and the checks on their values."""

import os
from collections.abc import Callable, Mapping
from datetime import date, timedelta
from enum import StrEnum
from typing import Any, NamedTuple, TypedDict

from memgit.engine.arguments import refuse_future
from memgit.errors import UsageError
from memgit.reflect.supervisor import MAX_CONCURRENCY
from memgit.store.settings import bad_setting, read_table

PathLike = str | os.PathLike[str]

_MAX_DAYS = 100_000


class Mode(StrEnum):
    OBSERVER = "observer"
    """Only reports, and so needs no repository and no audit."""
    REFLECTOR = "reflector"
    """Rewrites L2 and L3, and changes L1 only as `retention` allows."""
    IMPORT = "claude-import"
    """Rewrites L2 and L3 from a corpus of Claude's memory. It ignores `since`, as every item has to be weighed."""

    @property
    def writable_tiers(self) -> tuple[str, ...]:
        return _WRITABLE_TIERS[self]


_WRITABLE_TIERS = {Mode.OBSERVER: (), Mode.REFLECTOR: ("l1", "l2", "l3"), Mode.IMPORT: ("l2", "l3")}


class Options(TypedDict, total=False):
    """What `run` and `run_all` share. Each is the command's option of that name."""

    mode: str
    agent: str | None
    model: str | None
    since: date | None
    days: int | None
    inventory: PathLike | None
    report: PathLike | None
    extra_schema: PathLike | None
    roster_command: str | None
    timeout_seconds: float | None
    no_timeout: bool
    allow_mass_loss: bool
    dry_run: bool
    progress: Callable[[str], None] | None


class ReflectSettings(NamedTuple):
    timeout_seconds: int = 18_000
    max_concurrency: int = 1
    max_correction_rounds: int = 2


def check_options(options: Options) -> None:
    """Raise for an option that is unknown, out of range, or at odds with another."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    mode = read_mode(options)
    if options.get("inventory") and mode is not Mode.IMPORT:
        raise bad_usage("--inventory is only for --mode claude-import")

    days = options.get("days")
    if days is not None:
        if options.get("since"):
            raise bad_usage("give --since or --days, not both")
        if not 1 <= days <= _MAX_DAYS:
            raise bad_usage(f"--days must be from 1 to {_MAX_DAYS}")

    timeout_seconds = options.get("timeout_seconds")
    # Unlike `<= 0`, this refuses NaN too.
    if timeout_seconds is not None and (options.get("no_timeout") or not timeout_seconds > 0):
        raise bad_usage("give a --timeout above 0, or --no-timeout")


def read_mode(options: Options) -> Mode:
    name = options.get("mode", Mode.REFLECTOR)
    if name not in list(Mode):
        raise bad_usage(f"the mode must be one of {', '.join(Mode)}")
    return Mode(name)


def read_since(options: Options, today: date) -> date | None:
    """Return the first day whose volatile evidence counts, from `since` or `days`."""
    since = options.get("since")
    refuse_future(since, today)
    if days := options.get("days"):
        return today - timedelta(days)
    return since


def read_timeout_seconds(options: Options, settings: ReflectSettings) -> float | None:
    if options.get("no_timeout"):
        return None
    return options.get("timeout_seconds") or settings.timeout_seconds


def read_settings(table: Mapping[str, Any]) -> ReflectSettings:
    """Read the `[reflect]` table of the store's settings."""
    settings = read_table(ReflectSettings(), table, "reflect")
    if not 1 <= settings.max_concurrency <= MAX_CONCURRENCY:
        raise bad_setting("reflect.max_concurrency must be 1, 2 or 3")
    if not settings.timeout_seconds:
        raise bad_setting("reflect.timeout_seconds must be above 0; --no-timeout lifts the deadline")
    return settings


def bad_usage(message: str) -> UsageError:
    return UsageError("usage", message, "see `memgit reflect run --help`")
