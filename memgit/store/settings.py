"""Settings, read from `.memgit/config.toml`. A tracked file never names a program to run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple, TypeVar

from memgit.errors import MemgitError
from memgit.formats.structured import BadYamlError, load_yaml
from memgit.formats.text import plain_text
from memgit.messages import place
from memgit.model import FORMAT
from memgit.store.layout_files import parse_toml
from memgit.store.layouts import CONFIG_PATH, LAYOUTS

T = TypeVar("T")

_LABELS = {
    **dict.fromkeys(("lesson", "lessons", "lesson learned", "lessons learned", "learned"), "Lessons Learned"),
    **dict.fromkeys(("learning", "takeaway", "gotcha", "pitfall", "workaround"), "Lessons Learned"),
    **dict.fromkeys(("root cause", "note for future", "note for the future", "note to self"), "Lessons Learned"),
    **dict.fromkeys(("remember", "remember this"), "Lessons Learned"),
    **dict.fromkeys(("decision", "decided"), "Decisions"),
}


class TableRule(NamedTuple):
    """Turns each log section whose slug matches `sections` into a row of the table under `into`.

    A column is `{date}`, `{slug}`, or the names of the section's fields to try, joined by `|`.
    A section that has no value for the `key` column makes no row.
    """

    sections: str
    into: str
    key: str
    columns: Mapping[str, str]


_ARTICLES = TableRule(
    "*article*",
    "Recent Articles",
    "Title",
    {"Date": "{date}", "Title": "Title|Headline|Thesis", "Topic": "Topic|Angle|Thesis|Summary"},
)


@dataclass(frozen=True)
class FlushSettings:
    default_window_days: int = 3
    max_window_days: int = 14
    max_idle_days: int = 7
    max_daily_logs: int = 45
    max_section_entries: int = 15
    prune_sections: tuple[str, ...] = ("lesson", "priorit")
    pull_request_section: str = "Open Improvement PRs"
    labels: Mapping[str, str] = field(default_factory=lambda: _LABELS)
    tables: tuple[TableRule, ...] = (_ARTICLES,)


@dataclass(frozen=True)
class GateSettings:
    mass_loss_percent: int = 50
    mass_loss_minimum: int = 8
    commit_ignored: bool = False


@dataclass(frozen=True)
class Settings:
    layout: str | None = None
    budget: Mapping[str, int] = field(default_factory=dict)
    flush: FlushSettings = FlushSettings()
    gate: GateSettings = GateSettings()
    tables: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The tables that a single job reads for itself, with `read_table`."""


_JOB_TABLES = ("check", "gc", "recall", "reflect", "skills")


def read_settings(data: bytes | None) -> Settings:
    if data is None:
        return Settings()
    try:
        raw = parse_toml(plain_text(data))
    except (ValueError, RecursionError) as error:
        raise bad_setting(f"it is not valid TOML: {error}") from None
    require_format(raw.pop("format", FORMAT), CONFIG_PATH)
    layout = raw.pop("layout", None)
    if layout is not None and (not isinstance(layout, str) or layout not in LAYOUTS):
        raise bad_setting(f"layout must be one of {', '.join(LAYOUTS)}")
    for name, table in raw.items():
        if name not in ("budget", "flush", "gate", *_JOB_TABLES) or not isinstance(table, dict):
            raise bad_setting(f"{name} is not a table of settings")
    budget = raw.get("budget", {})
    _check_budget(budget, layout)
    gate = read_table(GateSettings(), raw.get("gate", {}), "gate")
    tables = {name: raw[name] for name in _JOB_TABLES if name in raw}
    return Settings(layout, budget, _read_flush(raw.get("flush", {})), gate, tables)


def read_table(defaults: T, table: Mapping[str, Any], name: str) -> T:
    """Override the fields of a settings dataclass. Each value must have the type of its default."""
    known = [spec.name for spec in fields(defaults)]  # type: ignore[arg-type]
    values = {}
    for key, value in table.items():
        if key not in known:
            raise bad_setting(f"{name}.{key} is not a setting; [{name}] has {', '.join(known)}")
        default = getattr(defaults, key)
        if isinstance(default, tuple) and isinstance(value, list) and all(isinstance(v, str) for v in value):
            value = tuple(value)
        if type(value) is not type(default) or (type(value) is int and not 0 <= value <= 100_000):
            kinds = {bool: "true or false", int: "a number from 0 to 100000", tuple: "a list of strings"}
            raise bad_setting(f"{name}.{key} must be {kinds.get(type(default), f'a {type(default).__name__}')}")
        values[key] = value
    return replace(defaults, **values)  # type: ignore[type-var]


def read_host_config(data: bytes | None, path: str) -> Mapping[str, Any] | None:
    """Parse a host's YAML settings. They hold keys, so an error never quotes them."""
    if data is None:
        return None
    try:
        config = load_yaml(plain_text(data))
    except BadYamlError as error:
        where = place(path, error.line)
        raise MemgitError("bad-config", f"{where} is not valid YAML", "fix it, then try again") from None
    return config if isinstance(config, dict) else {}


def require_format(version: object, path: str) -> None:
    if type(version) is not int:
        raise MemgitError("bad-config", f"{path}: format must be a number; nothing changed", f"set it to {FORMAT}")
    if version != FORMAT:
        raise MemgitError(
            "newer-format",
            f"{path} has format {version!r}, and this memgit reads format {FORMAT}; nothing changed",
            "upgrade memgit",
        )


def format_settings(layout: str) -> bytes:
    return f'format = {FORMAT}\nlayout = "{layout}"\n'.encode()


def bad_setting(problem: str) -> MemgitError:
    return MemgitError("bad-config", f"{CONFIG_PATH}: {problem}", "correct that setting, then try again")


def _check_budget(budget: Mapping[str, Any], layout: str | None) -> None:
    """The key of any layout's limit is valid. The store's own layout is tried first, to spare reading the others."""
    own_keys = _budget_keys([layout] if layout else [])
    for key, value in budget.items():
        is_known = key in own_keys or key in _budget_keys(LAYOUTS)
        if not is_known or type(value) is not int or value < 1:
            known = ", ".join(sorted(_budget_keys(LAYOUTS)))
            raise bad_setting(f"budget.{key} must be a positive number, and one of {known}")


def _budget_keys(layouts: Iterable[str]) -> set[str]:
    keys: set[str] = set()
    for name in layouts:
        for rule in LAYOUTS[name].rules:
            keys.update(limit.setting for limit in rule.limits)
    return keys


def _read_flush(table: dict[str, Any]) -> FlushSettings:
    labels, rules = table.pop("labels", {}), table.pop("tables", None)
    if not isinstance(labels, dict) or not all(isinstance(section, str) for section in labels.values()):
        raise bad_setting('flush.labels must map labels to sections, as in Idea = "Ideas"')
    merged = {**_LABELS, **{label.lower().rstrip(":"): section for label, section in labels.items()}}
    settings = replace(read_table(FlushSettings(), table, "flush"), labels={k: v for k, v in merged.items() if v})
    if rules is None:
        return settings
    try:
        tables = tuple(TableRule(**rule) for rule in rules)
        texts = [text for rule in tables for text in (*rule[:3], *rule.columns.values())]
        if all(isinstance(text, str) for text in texts) and all(rule.key in rule.columns for rule in tables):
            return replace(settings, tables=tables)
    except (TypeError, AttributeError):
        pass
    raise bad_setting("each [[flush.tables]] needs sections, into, columns, and a key that is one of the columns")
