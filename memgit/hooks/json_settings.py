"""memgit's hooks in Claude Code's settings.json or Codex's hooks.json. Each event has groups, and each group hooks:

{"hooks": {"PostToolUse": [{"matcher": "Write|Edit", "hooks": [{"type": "command", "command": "..."}]}]}}
"""

import json
import re
from collections.abc import Sequence
from typing import Any

from memgit.hooks.host_settings import Hook, SettingsFile, is_our_hook, roots_named_by, wanted_hooks

Group = dict[str, Any]


def edit_json(host: str, settings: SettingsFile, roots: Sequence[str] | None) -> str:
    """Return the text with our hooks for `roots` and those named earlier, or without them for None."""
    config = _read_json(settings)
    before = json.dumps(config)
    events = config.get("hooks") or {}
    if not isinstance(events, dict):
        raise settings.unusable(": `hooks` is not an object")

    wanted = {} if roots is None else wanted_hooks(host, [*_installed_roots(events), *roots])
    had_events = bool(events)
    for event in dict.fromkeys([*events, *wanted]):
        _edit_event(events, event, wanted.get(event), settings)
    if events:
        config["hooks"] = events
    elif had_events:
        del config["hooks"]

    if json.dumps(config) == before:
        return settings.text
    return _format_like(config, settings)


def are_claude_hooks_off(settings: SettingsFile) -> bool:
    return _read_json(settings).get("disableAllHooks") is True


def has_hooks(settings: SettingsFile) -> bool:
    return bool(_read_json(settings).get("hooks"))


def _installed_roots(events: dict[str, Any]) -> list[str]:
    roots: list[str] = []
    for groups in events.values():
        for _, hook in _find_ours(groups):
            roots += roots_named_by(hook["command"]) or []
    return roots


def _edit_event(events: dict[str, Any], event: str, wanted: Hook | None, settings: SettingsFile) -> None:
    """Leave `wanted` as our only hook for `event`, or none of ours."""
    groups = events.get(event) or []
    ours = _find_ours(groups)
    if wanted is None and not ours:
        return
    if wanted and len(ours) == 1:
        # The user may have tuned the rest, such as the timeout.
        _, hook = ours[0]
        hook["command"] = wanted["command"]
        return
    if not isinstance(groups, list):
        raise settings.unusable(f": `hooks.{event}` is not a list")

    for group, hook in ours:
        group["hooks"].remove(hook)
        if not group["hooks"]:
            groups = [other for other in groups if other is not group]
    if wanted:
        groups.append(_new_group(wanted))
    if groups:
        events[event] = groups
    else:
        del events[event]


def _new_group(wanted: Hook) -> Group:
    hook = {"type": "command", **wanted}
    if "matcher" not in hook:
        return {"hooks": [hook]}
    matcher = hook.pop("matcher")
    return {"matcher": matcher, "hooks": [hook]}


def _find_ours(groups: object) -> list[tuple[Group, Hook]]:
    """Return each hook of ours with its group. Whatever has another shape is the user's."""
    if not isinstance(groups, list):
        return []
    found = []
    for group in groups:
        if isinstance(group, dict) and isinstance(group.get("hooks"), list):
            found += [(group, hook) for hook in group["hooks"] if is_our_hook(hook)]
    return found


def _read_json(settings: SettingsFile) -> dict[str, Any]:
    def refuse_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise settings.unusable(" has a key twice in one object, and saving it would drop one")
        return dict(pairs)

    if not settings.text.strip():
        return {}
    try:
        config = json.loads(settings.text, object_pairs_hook=refuse_repeated_keys)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise settings.unusable(f":{line} is not valid JSON") from None
    if not isinstance(config, dict):
        raise settings.unusable(" is not a JSON object")
    return config


def _format_like(config: dict[str, Any], settings: SettingsFile) -> str:
    """Keep the file's indent, escapes and line endings, so that removing the hooks gives back its bytes."""
    first_key = re.search(r'\n([ \t]+)"', settings.text)
    indent = first_key[1] if first_key else 2
    text = json.dumps(config, indent=indent, ensure_ascii="\\u" in settings.text)
    if settings.text.endswith("\n") or not settings.text.strip():
        text += "\n"
    return text.replace("\n", settings.encoding.newline)
