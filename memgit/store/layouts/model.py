"""What a layout is: rules that give files their roles and limits, and the signs by which it is detected.

This is also the reference for a layout's TOML file. Its keys are the fields of `Layout`, and these:

- `files`: a table for each `FileRule`, with a table in `limits` for each `Limit`.
- `extends`: a layout whose keys and files this one takes, but for `signs`, `known_by` and `is_fallback`.
  This one's rules come first, and replace those with the same glob.
- `includes`: a layout whose own files are added after this one's.
- `locks_skill_usage`: whether the host guards `.usage.json` in `skills` with a lock file.

Paths start at the store's root. Keep each key on one line, with no escapes and no comment after it. Any other TOML
works too, but makes every hook load `tomllib`.
"""

import re
from enum import StrEnum
from functools import cache
from typing import NamedTuple

from memgit.formats.blocks import Dialect
from memgit.formats.logs import log_day
from memgit.store.layout_files import SKILL_MANIFEST, SKILL_USAGE, STATE_FOLDER
from memgit.store.samples import is_borrowed

_DENIED = """
    .env .env.* *.env .envrc .netrc .npmrc .pypirc .git-credentials
    env.local env.*.local *.env.local .dev.vars .pgpass .htpasswd *.tfstate *.ppk *.p8
    service-account*.json service_account*.json serviceaccount*.json *-service-account.json
    *.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .ssh .aws .gnupg
    auth.json credentials credentials.json .credentials.json *token.json *tokens.json
    *oauth*.json client_secret*.json secrets.json secrets.yaml secrets.yml
    *.lock *.tmp *.md.bak.* .git .hub .curator_backups .curator_state .dreams phase2_workspace_diff.md
    node_modules __pycache__ .venv venv .DS_Store
"""
DENIED = tuple(_DENIED.split())
"""Names of files and folders that are never committed, whatever a layout says: keys, locks and litter."""
_DENIED_PIECES = tuple(max(name.lower().split("*"), key=len) for name in DENIED)

TOP_FOLDER = "./"
"""As a subfolder, this says that the files of a layout's `folder` lie at the store's root."""

DEFAULT_WATERMARK = f"{STATE_FOLDER}/flush-state.json"


class Role(StrEnum):
    """What a file is for."""

    HOT = "hot"
    """Loaded into every run. The first such rule names the main memory file."""
    TOPIC = "topic"
    INDEX = "index"
    """Lists the topics, which are read on demand."""
    LOG = "log"
    ARCHIVE = "archive"
    """Old logs, joined by month."""
    QUEUE = "queue"
    """Entries that wait for `gc` to file them."""
    EVICTIONS = "evictions"
    """A record of the entries that `gc` took out."""
    RECALL = "recall"
    RECALL_INDEX = "recall-index"
    SKILL = "skill"
    OBSERVATIONS = "observations"
    """A HappyHerd commander's records, one to a line."""
    READ_ONLY = "read-only"
    INSTRUCTIONS = "instructions"
    REPORT = "report"
    """Written by the host for people. It has history, but no entries, and is never evidence."""
    STATE = "state"


ENTRY_ROLES = (Role.HOT, Role.TOPIC)
"""The files of entries that jobs tend."""

LISTED_ROLES = (*ENTRY_ROLES, Role.INSTRUCTIONS)
"""The files whose entries `list` shows. Only a command that names an instruction file may change it."""

LOADED_ROLES = (Role.HOT, Role.INSTRUCTIONS)
"""The files that a host loads without being asked, and that can have a budget."""

MEMORY_ROLES = tuple(role for role in Role if role is not Role.STATE)
"""All files but the bookkeeping of memgit and the host."""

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


class Limit(NamedTuple):
    """A file may have `maximum` of `unit`, and `force` says what the host does past that.

    `setting` is the key under `[budget]` that overrides `maximum`. A limit from the store's own settings has none.
    """

    unit: Unit
    maximum: int
    setting: str | None
    force: Force = Force.BUDGET
    in_utf16: bool = False
    """Whether a character beyond U+FFFF counts twice, as it does for a host written in JavaScript."""
    is_ceiling: bool = False
    """Whether the setting can only lower `maximum`."""
    cuts_middle: bool = False
    """Whether a host that truncates keeps both ends of the file."""
    bytes_setting: str | None = None
    """A key under `[budget]` that replaces this limit by one in bytes."""


class FileRule(NamedTuple):
    """The `role` of the files that match `glob`, their `limits`, and the `dialect` in which they hold entries.

    In a glob, `*` stays within a folder and `**` spans folders. The name's letter case counts only with `exact_case`.
    The host guards a `locked` file with `<file>.lock`. An outside edit to a file that `rides` is
    too frequent to get a commit of its own, and goes into the next one. A file that `is_source`
    belongs to its developers: an outside edit to it is captured only when a job changes that file.
    The host rebuilds a file that `is_generated` from records of its own, so what it repeats or loses is no fault.
    A file that `may_repeat` is a journal, whose notes all have the same headings.
    With `checks_front_matter`, the host refuses a file whose front matter breaks the layout's rules.
    """

    glob: str
    role: Role
    dialect: Dialect = Dialect.MARKDOWN
    limits: tuple[Limit, ...] = ()
    locked: bool = False
    rides: bool = False
    is_source: bool = False
    is_generated: bool = False
    may_repeat: bool = False
    checks_front_matter: bool = False
    exact_case: bool = False
    is_dated: bool = False
    """Whether only a file with a day in its name matches."""
    skips: tuple[str, ...] = ()
    """Globs for the names of the folders below `folder` in which nothing matches."""

    def matches(self, path: str) -> bool:
        if self.exact_case and path.rpartition("/")[2] != self.glob.rpartition("/")[2]:
            return False
        if not glob_pattern(self.glob).fullmatch(path):
            return False
        *folders, name = path.removeprefix(self.folder).split("/")
        if any(glob_pattern(skipped).fullmatch(folder) for skipped in self.skips for folder in folders):
            return False
        if self.is_anywhere and is_borrowed(folders):
            return False
        return not self.is_dated or log_day(name) is not None

    @property
    def is_anywhere(self) -> bool:
        """Whether the files are looked for all over a project, where only git knows what belongs to it."""
        return self.role is Role.INSTRUCTIONS and self.glob.startswith("**")

    @property
    def precision(self) -> int:
        """How many characters of a path `glob` spells out."""
        return len(self.glob.replace("**/", "").replace("*", ""))

    @property
    def folder(self) -> str:
        """The folders of `glob` before any wildcard, empty or ending in a slash."""
        fixed_start = self.glob.partition("*")[0]
        folder, slash, _ = fixed_start.rpartition("/")
        return folder + slash

    @property
    def is_deep(self) -> bool:
        """Whether `glob` can match in the folders below `folder`."""
        rest = self.glob.removeprefix(self.folder)
        return "/" in rest or "**" in rest


class Sign(NamedTuple):
    """A folder shows the sign if it passes every test that is given. `store/detect/signs.py` weighs them.

    The highest `priority` wins, and those in use run from 20 to 95. A sign of 45 or less finds no store in a subfolder.
    `has_file` and `has_folder` name what must be there, and `lacks` what must not.
    """

    priority: int
    in_folder: bool = False
    """Whether the tests are of the layout's `folder`, under whatever name, and not of the store's root."""
    has_any: tuple[str, ...] = ()
    """Globs, of which one must match a file or a folder."""
    has_file: str | None = None
    has_folder: str | None = None
    lacks: str | None = None
    path_ends: str | None = None
    """A glob for the last parts of the folder's own path."""
    is_below: str | None = None
    """The name of any folder above it."""
    variable: str | None = None
    """An environment variable that must name the folder."""
    reads: str | None = None
    """A glob. The start of one of the first files that it matches must have what `finds` looks for."""
    finds: re.Pattern[bytes] | None = None


class Layout(NamedTuple):
    """The first rule that matches a path applies. Any one of `signs` identifies the layout.

    No key sets `name`, `rules` or `own_rules`: they come from the file's name, its `files`, and the store's settings.
    """

    name: str
    rules: tuple[FileRule, ...]
    signs: tuple[Sign, ...] = ()
    own_rules: tuple[FileRule, ...] = ()
    """Those of `rules` that the store's settings add. One applies unless the layout names the path more exactly."""
    is_fallback: bool = False
    """Whether this is the layout of a folder that shows no sign."""
    known_by: str | None = None
    """The file that tells the layout in a commit, for when a change deletes every sign."""
    root_name: str | None = None
    """What the host calls the store's own folder, if other hosts give that name to a folder inside theirs."""
    root_has_any: tuple[str, ...] = ()
    """If given, a command in the memory folder takes the parent for the store only if that has one of these."""
    subfolders: tuple[str, ...] = ()
    """Where a project often keeps this layout's files. A layout that lists none is always a store by itself."""
    folder: str = ""
    """Holds the main memory file, and is where pointers such as `topics/x.md` start."""
    watermark: str = DEFAULT_WATERMARK
    """The file that records the last flush."""
    shows_watermark: bool = False
    """Whether the main memory file has a `Last consolidated` line."""
    host_config: str | None = None
    """The host's own settings, in YAML."""
    host_limits: str | None = None
    """The table of `host_config` that sets limits."""
    transcripts: str | None = None
    """A glob for the host's conversations, which `gc` prunes."""
    holds_keys: bool = False
    """Whether the host keeps keys beside its memory, so that its other files must stay out of git."""
    key_files: tuple[str, ...] = ()
    """The names at the top that stay out of git, beyond those that every host's home has."""
    host_git_signs: tuple[str, ...] = ()
    """In a store with one of these, a git repository in `folder` is the host's scratch space, and no store."""
    host_hooks: tuple[str, ...] = ()
    """The git hooks that the host overwrites."""
    front_matter_keys: tuple[str, ...] = ()
    """If given, a file needs front matter with a `description`, and may have no other keys than these."""
    read_only_key: str | None = None
    """The key of front matter by which the host makes a file read-only."""
    skips_upkeep: bool = False
    """Whether `flush` and `gc` leave the files as they are."""
    needs_index: bool = True
    """Whether an agent finds only the topics that another file names."""
    excludes: tuple[str, ...] = ()
    """Globs of files that are no memory, whatever the rules say."""
    counts_hidden_text: bool = True
    """Whether front matter and HTML comments count against a budget."""
    topics_are_memories: bool = False
    """Whether the host keeps each memory in a topic file of its own."""
    skills: str | None = None
    """The folder of the agent's skills, empty or ending in a slash. Any that are found without it are source code."""
    adopts_skills: bool = False
    """Whether `init` makes the store's own skills memory, and the whole store may be a library of them."""
    always_recalls: bool = False
    """Whether the hooks note conversations even before there is a folder of recall notes."""

    def with_skills(self, folder: str, *, is_source: bool = False, locked: bool = False) -> "Layout":
        """Return this layout with its skills in `folder`."""
        # In a library, the files at the top belong to no skill.
        other_files = f"{folder}**" if folder else "*/**"
        rules = (
            FileRule(folder + SKILL_USAGE, Role.STATE, Dialect.OPAQUE, locked=locked, rides=True),
            FileRule(f"{folder}.curator_suppressed", Role.STATE, Dialect.OPAQUE),
            FileRule(folder + SKILL_MANIFEST, Role.STATE, Dialect.OPAQUE, rides=True),
            FileRule(f"{folder}**/SKILL.md", Role.SKILL, is_source=is_source),
            FileRule(other_files, Role.SKILL, Dialect.OPAQUE, is_source=is_source),
        )
        return self._replace(rules=self.rules + rules, skills=folder)

    @property
    def is_movable(self) -> bool:
        """Whether the files of `folder` may lie in another folder."""
        return bool(self.subfolders) or any(sign.in_folder for sign in self.signs)

    def with_own_rules(self, own_rules: tuple[FileRule, ...]) -> "Layout":
        """They come last, so that the layout still says which file is the main one, and where new files go."""
        return self._replace(rules=self.rules + own_rules, own_rules=own_rules) if own_rules else self

    @property
    def has_hot_files(self) -> bool:
        """Where a store's own settings name none, its topics are all the memory that it has."""
        return self.first(Role.HOT) is not None

    @property
    def globs(self) -> list[str]:
        return [rule.glob for rule in self.rules]

    def rule_for(self, path: str) -> FileRule | None:
        """Return None for a path that memgit must never commit."""
        rule = _first_match(self.rules, path)
        if rule is None or is_denied(path) or self._is_excluded(path):
            return None
        own = _first_match(self.own_rules, path)
        if own is None or own is rule or rule.role is Role.STATE or own.precision < rule.precision:
            return rule
        # How the host reads, locks and caps a file is not the user's to change.
        kept = [limit for limit in rule.limits if _is_kept(limit, own)]
        return own._replace(dialect=rule.dialect, locked=rule.locked, limits=(*kept, *own.limits))

    def _is_excluded(self, path: str) -> bool:
        return any(glob_pattern(glob).fullmatch(path) for glob in self.excludes)

    def role_of(self, path: str) -> Role | None:
        rule = self.rule_for(path)
        return rule.role if rule else None

    def first(self, role: Role) -> str | None:
        """Return the glob of the first rule with `role`."""
        return next((rule.glob for rule in self.rules if rule.role is role), None)

    def folder_of(self, role: Role) -> str | None:
        """Return where new files of `role` go, empty or ending in a slash."""
        return next((rule.folder for rule in self.rules if rule.role is role), None)


def _first_match(rules: tuple[FileRule, ...], path: str) -> FileRule | None:
    return next((rule for rule in rules if rule.matches(path)), None)


def _is_kept(limit: Limit, own: FileRule) -> bool:
    """Whether a limit of the layout still holds for a file that the settings name too."""
    is_the_hosts = limit.force in (Force.REFUSES, Force.TRUNCATES)
    return is_the_hosts or limit.unit not in {replacement.unit for replacement in own.limits}


_WILDCARDS = {"**/": "(?:[^/]+/)*", "**": ".+", "*": "[^/]*"}


@cache
def glob_pattern(glob: str) -> re.Pattern[str]:
    """Compile a glob in which `**` spans folders, and the file's name may be in any letter case."""
    folder, slash, name = glob.rpartition("/")
    return re.compile(f"{_translate(folder + slash)}(?i:{_translate(name)})", re.DOTALL)


def _translate(glob: str) -> str:
    # The group keeps the wildcards: "a/**/*.md" gives "a/", "**/", "", "*" and ".md".
    pieces = re.split(r"(\*\*/?|\*)", glob)
    return "".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces)


@cache
def _denied_pattern() -> re.Pattern[str]:
    return re.compile("|".join(re.escape(name).replace(r"\*", ".*") for name in DENIED), re.IGNORECASE)


def is_denied(path: str) -> bool:
    """Whether any part of `path` is on the deny list, or could lead out of the store."""
    return any(part in ("", ".", "..") or _is_denied_name(part) for part in path.split("/"))


def _is_denied_name(name: str) -> bool:
    # The pattern is slow to compile, and most names have no piece of it. Beyond ASCII, its idea of case is wider.
    lowered = name.lower()
    if name.isascii() and not any(piece in lowered for piece in _DENIED_PIECES):
        return False
    return _denied_pattern().fullmatch(name) is not None
