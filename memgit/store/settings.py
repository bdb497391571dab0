"""Settings, read from `.memgit/config.toml`. A tracked file never names a program to run."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from memgit.errors import MemgitError
from memgit.formats.structured import BadYamlError, load_yaml
from memgit.formats.text import plain_text
from memgit.messages import place
from memgit.model import FORMAT
from memgit.store.layout_files import parse_toml
from memgit.store.layouts import CONFIG_PATH, LAYOUTS, TOP_FOLDER, FileRule, Layout, is_denied, layout_within
from memgit.store.own_files import BadRuleError, read_own_rules
from memgit.text.labels import FOREIGN_DECISIONS, FOREIGN_INCIDENTS, FOREIGN_LESSONS, FOREIGN_PITFALLS

T = TypeVar("T", bound=NamedTuple)

_MAX_NUMBER = 100_000
_JOB_TABLES = ("check", "conversations", "gc", "recall", "reflect", "skills", "verify")
_TABLES = ("budget", "flush", "gate", *_JOB_TABLES)
_TYPE_NAMES = {
    bool: "true or false",
    int: f"a number from 0 to {_MAX_NUMBER}",
    str: "a string",
    tuple: "a list of strings",
}

_LESSON_LABELS = (
    "lesson", "lessons", "lesson learned", "lessons learned", "learned", "learning", "takeaway", "gotcha", "pitfall",
    "workaround", "root cause", "note for future", "note for the future", "note to self", "remember", "remember this",
    *FOREIGN_LESSONS, *FOREIGN_PITFALLS, *FOREIGN_INCIDENTS,
)  # fmt: skip
_DECISION_LABELS = ("decision", "decided", *FOREIGN_DECISIONS)
_LABELS = dict.fromkeys(_LESSON_LABELS, "Lessons Learned") | dict.fromkeys(_DECISION_LABELS, "Decisions")
"""The section that a flush promotes a log's entry to, by the label that the entry starts with."""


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
    sections="*article*",
    into="Recent Articles",
    key="Title",
    columns={"Date": "{date}", "Title": "Title|Headline|Thesis", "Topic": "Topic|Angle|Thesis|Summary"},
)


class FlushSettings(NamedTuple):
    """The `[flush]` table."""

    default_window_days: int = 3
    max_window_days: int = 14
    max_idle_days: int = 7
    max_daily_logs: int = 45
    max_section_entries: int = 15
    prune_sections: tuple[str, ...] = ("lesson", "priorit")
    pull_request_section: str = "Open Improvement PRs"
    labels: Mapping[str, str] = _LABELS
    tables: tuple[TableRule, ...] = (_ARTICLES,)


class GateSettings(NamedTuple):
    """The `[gate]` table."""

    mass_loss_percent: int = 50
    mass_loss_minimum: int = 8
    commit_ignored: bool = False


class Settings(NamedTuple):
    """The whole file. `layout` is None until `init` records it."""

    layout: str | None = None
    budget: Mapping[str, int] = {}
    flush: FlushSettings = FlushSettings()
    gate: GateSettings = GateSettings()
    tables: Mapping[str, Mapping[str, Any]] = {}
    """The tables that a single job reads for itself, with `read_table`."""
    subfolder: str = ""
    """Where the layout's files are, empty or ending in a slash."""
    files: tuple[FileRule, ...] = ()

    def layout_or(self, detected: Layout) -> Layout:
        """Return the layout that is named here, else the one `detected`, with the files that are added to it."""
        layout = layout_within(self.layout, self.subfolder) if self.layout else detected
        return layout.with_own_rules(self.files)


def read_settings(data: bytes | None) -> Settings:
    """Check a settings file, or return the defaults for None. The jobs' own tables are checked when they are read."""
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
    subfolder = _read_subfolder(raw.pop("subfolder", None), layout)
    try:
        files = read_own_rules(raw.pop("files", []))
    except BadRuleError as error:
        raise bad_setting(str(error)) from None
    for name, table in raw.items():
        if name not in _TABLES or not isinstance(table, dict):
            raise bad_setting(f"{name} is not a table of settings; the tables are {', '.join(sorted(_TABLES))}")
    budget = raw.get("budget", {})
    _check_budget(budget, layout)
    gate = read_table(GateSettings(), raw.get("gate", {}), "gate")
    tables = {name: raw[name] for name in _JOB_TABLES if name in raw}
    return Settings(layout, budget, _read_flush(raw.get("flush", {})), gate, tables, subfolder, files)


def read_table(defaults: T, table: Mapping[str, Any], name: str) -> T:
    """Override the fields of `defaults`. Each value must have the type of its default."""
    known = defaults._fields
    values = {}
    for key, value in table.items():
        if key not in known:
            raise bad_setting(f"{name}.{key} is not a setting; [{name}] has {', '.join(known)}")
        values[key] = _read_value(value, type(getattr(defaults, key)), f"{name}.{key}")
    return defaults._replace(**values)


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


def bad_setting(problem: str) -> MemgitError:
    return MemgitError("bad-config", f"{CONFIG_PATH}: {problem}", "correct that setting, then try again")


def _read_subfolder(value: object, layout: str | None) -> str:
    if value is None:
        return ""
    if layout is None or not LAYOUTS[layout].is_movable:
        allowed = [name for name in LAYOUTS if LAYOUTS[name].is_movable]
        raise bad_setting(f"subfolder needs the layout {' or '.join(allowed)}; any other store has a root of its own")
    if value == "." and LAYOUTS[layout].folder:
        return TOP_FOLDER
    if not isinstance(value, str) or "*" in value or is_denied(value.removesuffix("/")):
        raise bad_setting('subfolder must be a folder inside the store, such as ".claude/memory"')
    return value.removesuffix("/") + "/"


def _check_budget(budget: Mapping[str, Any], layout: str | None) -> None:
    """The key of any layout's limit is valid. The store's own layout is tried first, to spare reading the others."""
    own_keys = _budget_keys([layout] if layout else [])
    for key, value in budget.items():
        if key not in own_keys and key not in _budget_keys(LAYOUTS):
            known = ", ".join(sorted(_budget_keys(LAYOUTS)))
            raise bad_setting(f"budget.{key} is not a setting; [budget] has {known}")
        if type(value) is not int or value < 1:
            raise bad_setting(f"budget.{key} must be a positive number")


def _budget_keys(layouts: Iterable[str]) -> set[str]:
    keys: set[str] = set()
    for name in layouts:
        for rule in LAYOUTS[name].rules:
            keys.update(limit.bytes_setting for limit in rule.limits if limit.bytes_setting)
            keys.update(limit.setting for limit in rule.limits if limit.setting)
    return keys


def _read_value(value: object, kind: type, setting: str) -> object:
    if kind is tuple and isinstance(value, list) and all(isinstance(part, str) for part in value):
        return tuple(value)
    # Not `isinstance`, by which `true` is a number.
    is_out_of_range = type(value) is int and not 0 <= value <= _MAX_NUMBER
    if type(value) is not kind or is_out_of_range:
        expected = _TYPE_NAMES.get(kind, f"a {kind.__name__}")
        raise bad_setting(f"{setting} must be {expected}")
    return value


def _read_flush(table: dict[str, Any]) -> FlushSettings:
    labels = _read_labels(table.pop("labels", {}))
    rules = table.pop("tables", None)
    settings = read_table(FlushSettings(), table, "flush")._replace(labels=labels)
    if rules is None:
        return settings
    return settings._replace(tables=_read_table_rules(rules))


def _read_labels(given: object) -> dict[str, str]:
    """Add the user's labels to the defaults. An empty section turns a label off."""
    if not isinstance(given, dict) or not all(isinstance(section, str) for section in given.values()):
        raise bad_setting('flush.labels must map labels to sections, as in Idea = "Ideas"')
    labels = dict(_LABELS)
    for label, section in given.items():
        labels[label.lower().rstrip(":")] = section
    return {label: section for label, section in labels.items() if section}


def _read_table_rules(given: Any) -> tuple[TableRule, ...]:
    # The error is a TypeError if these are no tables, or if a key is missing or unknown.
    with suppress(TypeError):
        rules = tuple(TableRule(**table) for table in given)
        if all(_is_well_formed(rule) for rule in rules):
            return rules
    raise bad_setting("each [[flush.tables]] needs sections, into, columns, and a key that is one of the columns")


def _is_well_formed(rule: TableRule) -> bool:
    if not isinstance(rule.columns, dict):
        return False
    texts = [rule.sections, rule.into, rule.key, *rule.columns.values()]
    return all(isinstance(text, str) for text in texts) and rule.key in rule.columns
