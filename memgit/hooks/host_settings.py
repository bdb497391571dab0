"""memgit's entries in a host's settings. These files hold keys, so no message quotes them."""

import json
import re
import shlex
import stat
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from memgit.engine.transaction.system import replace_file
from memgit.errors import RefusedError
from memgit.formats.text import decode
from memgit.hooks.events import TOOL_EVENTS, TOOLS, TURN_EVENTS

_TIMEOUT_SECONDS = 30
_LAUNCHER = ["-P", "-m", "memgit"]


def is_ours(command: object) -> bool:
    return _roots_of(command) is not None


def _roots_of(command: object) -> list[str] | None:
    """Return the stores that a command of ours names. One that the user has built on, in any way, is theirs."""
    if not isinstance(command, str):
        return None
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        program, *words = lexer
    except ValueError:
        return None
    if words[:3] == _LAUNCHER:
        del words[:3]
    elif Path(program).name != "memgit":
        return None
    options = words[3:]
    flags, roots = options[::2], options[1::2]
    is_hook = any(words[:3] == ["hook", "run", host] for host in TOOLS)
    return roots if is_hook and flags == ["--root"] * len(roots) else None


def hook_command(host: str, roots: Sequence[str]) -> str:
    """A host's PATH may lack memgit. -P keeps Python from importing files of the project that the agent is in."""
    named = [word for root in dict.fromkeys(roots) for word in ("--root", root)]
    return shlex.join([sys.executable, *_LAUNCHER, "hook", "run", host, *named])


class SettingsFile:
    """A file that may not exist yet. Saving keeps its encoding, its mode, and any link that leads to it."""

    def __init__(self, file: Path) -> None:
        self.file = file.resolve()
        self.text, self.encoding = decode(self.file.read_bytes() if self.file.exists() else b"")

    def save(self, text: str) -> None:
        mode = stat.S_IMODE(self.file.stat().st_mode) if self.file.exists() else 0o600
        replace_file(self.file, self.encoding.encode(text, str(self.file)), mode)

    def unusable(self, problem: str, hint: str = "fix it, then try again") -> RefusedError:
        return RefusedError("bad-settings", f"{self.file}{problem}; nothing changed", hint)


def edit_claude(settings: SettingsFile, roots: Sequence[str] | None) -> str:
    """Return the text with our hooks for `roots` and those named earlier, or without them for None."""
    config = _read_json(settings)
    before = json.dumps(config)
    hooks = config.get("hooks") or {}
    if not isinstance(hooks, dict):
        raise settings.unusable(": `hooks` is not an object")
    commands = [hook["command"] for groups in hooks.values() for _, hook in _claude_hooks(groups)]
    earlier = [root for old in commands for root in _roots_of(old) or ()]
    command = hook_command("claude-code", [*earlier, *(roots or ())])
    wanted = {} if roots is None else _entries("claude-code", command)
    for event in dict.fromkeys([*hooks, *wanted]):
        groups = hooks.get(event) or []
        entry = dict(wanted.get(event, {}))
        matcher = {"matcher": entry.pop("matcher")} if "matcher" in entry else {}
        ours = {**matcher, "hooks": [{"type": "command", **entry}]}
        found = list(_claude_hooks(groups))
        if entry and len(found) == 1:
            # The user may have tuned the rest, such as the timeout.
            found[0][1]["command"] = command
        if len(found) == bool(entry):
            continue
        if not isinstance(groups, list):
            raise settings.unusable(f": `hooks.{event}` is not a list")
        for group, hook in found:
            group["hooks"].remove(hook)
            if not group["hooks"]:
                groups[:] = [other for other in groups if other is not group]
        hooks[event] = [*groups, ours] if entry else groups
        config["hooks"] = hooks
        if not hooks[event]:
            del hooks[event]
    if commands and not hooks:
        del config["hooks"]
    if json.dumps(config) == before:
        return settings.text
    indent = re.search(r'\n([ \t]+)"', settings.text)
    text = json.dumps(config, indent=indent[1] if indent else 2, ensure_ascii=bool(re.search(r"\\u", settings.text)))
    ending = "\n" if settings.text.endswith("\n") or not settings.text.strip() else ""
    return (text + ending).replace("\n", settings.encoding.newline)


def are_claude_hooks_off(settings: SettingsFile) -> bool:
    return _read_json(settings).get("disableAllHooks") is True


def edit_hermes(settings: SettingsFile, roots: Sequence[str] | None) -> str:
    """Return the text with our hooks for `roots`, or without them for None. No other byte changes."""
    import yaml

    from memgit.hooks.yaml_hooks import add_item, remove_items

    wanted = {} if roots is None else _entries("hermes", hook_command("hermes", roots))
    try:
        theirs, ours = _split_hermes(yaml.safe_load(settings.text), settings)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        raise settings.unusable(f"{f':{mark.line + 1}' if mark else ''} is not valid YAML") from None
    for event in wanted.keys() & ours.keys():
        wanted[event] = {**ours[event][0], "command": wanted[event]["command"]}
    expected = {event: [entry] for event, entry in wanted.items()}
    if ours == expected:
        return settings.text
    try:
        text = remove_items(settings.text, is_ours)
        for event, entry in reversed(wanted.items()):
            text = add_item(text, ("hooks", event), entry, settings.encoding.newline)
        # Anchors and merge keys can make a splice mean more than it says.
        if _split_hermes(yaml.safe_load(text), settings) == (theirs, expected):
            return text
    except (yaml.YAMLError, ValueError, TypeError, RefusedError):
        pass
    by_hand = (
        f"add these under `hooks` yourself: {json.dumps(expected, default=str)}"
        if wanted
        else "remove memgit's hooks yourself"
    )
    raise settings.unusable(" is written in a way that memgit cannot edit without changing other settings", by_hand)


def _entries(host: str, command: str) -> dict[str, dict[str, Any]]:
    entry = {"command": command, "timeout": _TIMEOUT_SECONDS}
    # Claude Code reads a matcher of plain names as exact, and Hermes matches the whole name.
    return {TOOL_EVENTS[host]: {"matcher": "|".join(TOOLS[host]), **entry}, **dict.fromkeys(TURN_EVENTS[host], entry)}


def _claude_hooks(groups: Any) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Yield each hook of ours with its group."""
    for group in groups if isinstance(groups, list) else ():
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for hook in hooks if isinstance(hooks, list) else ():
            if isinstance(hook, dict) and is_ours(hook.get("command")):
                yield group, hook


def _read_json(settings: SettingsFile) -> dict[str, Any]:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise settings.unusable(" has a key twice in one object, and saving it would drop one")
        return dict(pairs)

    try:
        config = json.loads(settings.text if settings.text.strip() else "{}", object_pairs_hook=unique)
    except (ValueError, RecursionError) as error:
        raise settings.unusable(f":{getattr(error, 'lineno', 1)} is not valid JSON") from None
    if not isinstance(config, dict):
        raise settings.unusable(" is not a JSON object")
    return config


def _split_hermes(config: Any, settings: SettingsFile) -> tuple[str, dict[str, list[Any]]]:
    """Return what the settings say apart from our hooks, in a form to compare, and our hooks by event."""
    config = {} if config is None else config
    hooks = (config.get("hooks") or {}) if isinstance(config, dict) else None
    if not isinstance(hooks, dict):
        raise settings.unusable(" is not a mapping" if hooks is None else ": `hooks` is not a mapping")
    theirs, ours = {}, {}
    for event, items in hooks.items():
        if isinstance(items, list):
            ours[event] = [item for item in items if isinstance(item, dict) and is_ours(item.get("command"))]
            items = [item for item in items if item not in ours[event]]
        elif items is not None and event in (TOOL_EVENTS["hermes"], *TURN_EVENTS["hermes"]):
            raise settings.unusable(f": `hooks.{event}` is not a list")
        theirs[event] = items
    rest = {key: value for key, value in config.items() if key != "hooks"}
    said = sorted(repr(pair) for pair in theirs.items() if pair[1] not in (None, []))
    return repr((rest, said)), {event: items for event, items in ours.items() if items}
