"""Where each host keeps its memory. Jobs ask a layout for roles and never branch on its name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

from memgit.errors import UsageError
from memgit.formats.blocks import Dialect

STATE_FOLDER = ".memgit"
CONFIG_PATH = f"{STATE_FOLDER}/config.toml"

DENIED = (
    *(".env", ".env.*", "*.env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".git-credentials"),
    *("env.local", "env.*.local", "*.env.local", ".dev.vars", ".pgpass", ".htpasswd", "*.tfstate", "*.ppk", "*.p8"),
    *("service-account*.json", "service_account*.json", "serviceaccount*.json", "*-service-account.json"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", ".ssh", ".aws", ".gnupg"),
    *("auth.json", "credentials", "credentials.json", ".credentials.json", "*token.json", "*tokens.json"),
    *("*oauth*.json", "client_secret*.json", "secrets.json", "secrets.yaml", "secrets.yml"),
    *("*.lock", "*.tmp", "*.md.bak.*", ".git", ".hub", ".curator_backups", ".curator_state"),
    *("node_modules", "__pycache__", ".venv", "venv", ".DS_Store"),
)
"""Names of files and folders that are never committed, whatever a layout says: keys, locks and litter."""


class Role(StrEnum):
    HOT = "hot"
    TOPIC = "topic"
    INDEX = "index"
    LOG = "log"
    ARCHIVE = "archive"
    QUEUE = "queue"
    EVICTIONS = "evictions"
    RECALL = "recall"
    RECALL_INDEX = "recall-index"
    SKILL = "skill"
    OBSERVATIONS = "observations"
    READ_ONLY = "read-only"
    STATE = "state"


ENTRY_ROLES = (Role.HOT, Role.TOPIC)
"""The files whose entries `list` shows."""

TIDY_ROLES = (*ENTRY_ROLES, Role.INDEX)
"""The files in which `check` looks for repeats and broken links."""


class Unit(StrEnum):
    BYTES = "bytes"
    CHARACTERS = "characters"
    LINES = "lines"
    LINE_LENGTH = "characters a line"


class Force(StrEnum):
    """What the host does past a limit."""

    REFUSES = "refuses"
    TRUNCATES = "truncates"
    BUDGET = "budget"
    ADVICE = "advice"


@dataclass(frozen=True)
class Limit:
    """`setting` is the key under `[budget]` that overrides `maximum`."""

    unit: Unit
    maximum: int
    setting: str
    force: Force = Force.BUDGET


@dataclass(frozen=True)
class Rule:
    """What the files matching `glob` are.

    The host guards a `locked` file with `<file>.lock`. An outside edit to a file that `rides` is
    too frequent to get a commit of its own, and goes into the next one. A file that `is_source`
    belongs to its developers: an outside edit to it is captured only when a job changes that file.
    """

    glob: str
    role: Role
    dialect: Dialect = Dialect.MARKDOWN
    limits: tuple[Limit, ...] = ()
    locked: bool = False
    rides: bool = False
    is_source: bool = False

    @property
    def folder(self) -> str:
        """The folders of `glob` before any wildcard, empty or ending in a slash."""
        return self.glob[: self.glob.partition("*")[0].rfind("/") + 1]


@dataclass(frozen=True)
class Layout:
    """The first rule that matches a path applies. Any one of `signs` identifies the layout."""

    name: str
    rules: tuple[Rule, ...]
    signs: tuple[str, ...] = ()
    folder: str = ""
    """Holds the main memory file, and is where pointers such as `topics/x.md` start."""
    watermark: str = f"{STATE_FOLDER}/flush-state.json"
    shows_watermark: bool = False
    host_config: str | None = None
    transcripts: str | None = None
    holds_keys: bool = False
    counts_hidden_text: bool = True
    """Whether front matter and HTML comments count against a budget."""
    skills: str | None = None
    """The folder of skills, empty or ending in a slash."""

    def with_skills(self, folder: str, *, is_source: bool = False, locked: bool = False) -> "Layout":
        """Return this layout with its skills in `folder`."""
        sidecar = Rule(f"{folder}.usage.json", Role.STATE, Dialect.OPAQUE, locked=locked, rides=True)
        rules = (
            sidecar,
            Rule(f"{folder}.curator_suppressed", Role.STATE, Dialect.OPAQUE),
            Rule(f"{folder}.bundled_manifest", Role.STATE, Dialect.OPAQUE, rides=True),
            Rule(f"{folder}**/SKILL.md", Role.SKILL, is_source=is_source),
            Rule(f"{folder or '*/'}**", Role.SKILL, Dialect.OPAQUE, is_source=is_source),
        )
        return replace(self, rules=(*self.rules, *rules), skills=folder)

    @property
    def globs(self) -> list[str]:
        return [rule.glob for rule in self.rules]

    def rule_for(self, path: str) -> Rule | None:
        """Return None for a path that memgit must never commit."""
        rule = next((rule for rule in self.rules if glob_pattern(rule.glob).fullmatch(path)), None)
        return rule if rule and not is_denied(path) else None

    def role_of(self, path: str) -> Role | None:
        rule = self.rule_for(path)
        return rule.role if rule else None

    def first(self, role: Role) -> str | None:
        """Return the glob of the first rule with `role`."""
        return next((rule.glob for rule in self.rules if rule.role is role), None)

    def folder_of(self, role: Role) -> str | None:
        """Return where new files of `role` go, empty or ending in a slash."""
        return next((rule.folder for rule in self.rules if rule.role is role), None)


@cache
def glob_pattern(glob: str) -> re.Pattern[str]:
    """Compile a glob in which `**` spans folders, and the file's name may be in any letter case."""
    folder, slash, name = glob.rpartition("/")
    wild = {"**/": "(?:[^/]+/)*", "**": ".+", "*": "[^/]*"}

    def translate(part: str) -> str:
        return "".join(wild.get(piece) or re.escape(piece) for piece in re.split(r"(\*\*/?|\*)", part))

    return re.compile(f"{translate(folder + slash)}(?i:{translate(name)})", re.DOTALL)


@cache
def _denied_pattern() -> re.Pattern[str]:
    return re.compile("|".join(re.escape(name).replace(r"\*", ".*") for name in DENIED), re.IGNORECASE)


def is_denied(path: str) -> bool:
    return any(part in ("", ".", "..") or _denied_pattern().fullmatch(part) for part in path.split("/"))


_OWN = (
    Rule(CONFIG_PATH, Role.STATE, Dialect.OPAQUE),
    Rule(f"{STATE_FOLDER}/*.json", Role.STATE, Dialect.OPAQUE),
)
_INDEX_LIMITS = (
    Limit(Unit.BYTES, 8192, "max_bytes"),
    Limit(Unit.LINES, 50, "max_lines", Force.ADVICE),
    Limit(Unit.LINE_LENGTH, 300, "max_line_chars"),
)
_CLAUDE_LIMITS = (
    Limit(Unit.LINES, 200, "max_lines", Force.TRUNCATES),
    Limit(Unit.BYTES, 25_000, "max_bytes", Force.TRUNCATES),
)
_OPENCLAW_LIMITS = (Limit(Unit.CHARACTERS, 20_000, "max_chars", Force.TRUNCATES),)
_HERD_LIMITS = (Limit(Unit.BYTES, 65_536, "max_bytes", Force.TRUNCATES),)
_HERD_MEMORY = "commanders/*/agentcontext/memory"


def _hermes_file(name: str, maximum: int, setting: str) -> Rule:
    limit = Limit(Unit.CHARACTERS, maximum, setting, Force.REFUSES)
    return Rule(f"memories/{name}", Role.HOT, Dialect.DELIMITED, (limit,), locked=True)


def _hermes_home(name: str, memory: Rule, signs: tuple[str, ...]) -> Layout:
    rules = (
        memory,
        _hermes_file("USER.md", 1375, "user_char_limit"),
        Rule("memories/MEMORY-INDEX.md", Role.RECALL_INDEX),
        Rule("memories/recall/*.md", Role.RECALL),
        Rule("memories/INDEX.md", Role.INDEX),
        Rule("memories/*.md", Role.TOPIC),
        Rule("episodes/.pending.md", Role.QUEUE, Dialect.OPAQUE),
        Rule("episodes/.gc.log", Role.EVICTIONS, Dialect.OPAQUE),
        Rule("episodes/*.md", Role.LOG),
        *_OWN,
    )
    return Layout(
        name,
        rules,
        signs,
        "memories/",
        host_config="config.yaml",
        transcripts="sessions/*.jsonl",
        holds_keys=True,
    ).with_skills("skills/", locked=True)


def _logs(folder: str) -> tuple[Rule, Rule]:
    return Rule(f"{folder}/*.md", Role.LOG), Rule(f"{folder}/archive/*.md", Role.ARCHIVE)


# In the order of detection: the more particular layout comes first.
_ALL = (
    Layout(
        "herd",
        (
            Rule(f"{_HERD_MEMORY}/1-working-memory.md", Role.HOT, limits=_HERD_LIMITS),
            Rule(f"{_HERD_MEMORY}/2-long-term-memory.md", Role.HOT, limits=_HERD_LIMITS),
            Rule(f"{_HERD_MEMORY}/0-observations.jsonl", Role.OBSERVATIONS, Dialect.JSONL),
            Rule("commanders/*/COMMANDER.md", Role.READ_ONLY),
            *_OWN,
        ),
        signs=("commanders/*/COMMANDER.md", _HERD_MEMORY),
        holds_keys=True,
    ),
    _hermes_home(
        "recall",
        Rule("memories/MEMORY.md", Role.READ_ONLY),
        ("memories/MEMORY-INDEX.[mM][dD]", "memories/recall"),
    ),
    _hermes_home(
        "hermes",
        _hermes_file("MEMORY.md", 2200, "memory_char_limit"),
        (
            *("memories/[Mm][Ee][Mm][Oo][Rr][Yy].[mM][dD]*", "memories/[Uu][Ss][Ee][Rr].[mM][dD]*"),
            *("skills/.bundled_manifest", "skills/.curator_state", "skills/.hub/lock.json"),
        ),
    ),
    Layout(
        "aeon",
        (
            Rule("memory/MEMORY.md", Role.HOT, limits=_INDEX_LIMITS),
            *_logs("memory/logs"),
            Rule("memory/topics/index.md", Role.INDEX),
            Rule("memory/topics/**/*.md", Role.TOPIC),
            Rule("memory/*.md", Role.TOPIC),
            Rule("memory/memory-flush-state.json", Role.STATE, Dialect.OPAQUE),
            *_OWN,
        ),
        signs=("memory/[Mm][Ee][Mm][Oo][Rr][Yy].[mM][dD]", "memory/logs", "memory/memory-flush-state.json"),
        folder="memory/",
        watermark="memory/memory-flush-state.json",
        shows_watermark=True,
    ),
    Layout(
        "openclaw",
        (
            Rule("MEMORY.md", Role.HOT, limits=_OPENCLAW_LIMITS),
            Rule("USER.md", Role.HOT, limits=_OPENCLAW_LIMITS),
            Rule("memory/*-*-*.md", Role.LOG),
            Rule("memory/topics/index.md", Role.INDEX),
            Rule("memory/topics/**/*.md", Role.TOPIC),
            Rule("memory/*.md", Role.TOPIC),
            *_OWN,
        ),
        signs=("SOUL.md", "memory/[0-9][0-9][0-9][0-9]-*.md"),
    ).with_skills("skills/"),
    Layout(
        "claude-code",
        (
            Rule("MEMORY.md", Role.HOT, limits=_CLAUDE_LIMITS),
            Rule("*.md", Role.TOPIC),
            *_logs("logs"),
            *_OWN,
        ),
        counts_hidden_text=False,
    ),
    Layout(
        "plain",
        (
            Rule("MEMORY.md", Role.HOT, limits=_INDEX_LIMITS),
            Rule("USER.md", Role.HOT, limits=_INDEX_LIMITS),
            *_logs("logs"),
            Rule("topics/index.md", Role.INDEX),
            Rule("topics/**/*.md", Role.TOPIC),
            *_OWN,
        ),
        shows_watermark=True,
    ),
)
LAYOUTS: Mapping[str, Layout] = {layout.name: layout for layout in _ALL}


def layout_named(name: str) -> Layout:
    if name not in LAYOUTS:
        raise UsageError("bad-layout", f"{name!r} is not a layout", f"use one of {', '.join(sorted(LAYOUTS))}")
    return LAYOUTS[name]
