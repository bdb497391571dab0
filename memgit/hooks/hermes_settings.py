"""memgit's hooks in Hermes' config.yaml, where each event under `hooks` has a list of them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import yaml

from memgit.errors import RefusedError
from memgit.hooks.events import TOOL_EVENTS, TURN_EVENTS
from memgit.hooks.host_settings import Hook, SettingsFile, is_our_command, is_our_hook, wanted_hooks
from memgit.hooks.yaml_hooks import add_hook, remove_hooks

_OUR_EVENTS = (TOOL_EVENTS["hermes"], *TURN_EVENTS["hermes"])


class _Meaning(NamedTuple):
    """What the settings say, however they are written."""

    theirs: str
    """All but our hooks, in a form to compare."""
    ours: dict[str, list[Hook]]
    """Our hooks by event."""


def edit_hermes(settings: SettingsFile, roots: Sequence[str] | None) -> str:
    """Return the text with our hooks for `roots`, or without them for None. No other byte changes."""
    try:
        before = _read_meaning(settings.text, settings)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        line = f":{mark.line + 1}" if mark else ""
        raise settings.unusable(f"{line} is not valid YAML") from None

    wanted = {} if roots is None else wanted_hooks("hermes", roots)
    for event in wanted.keys() & before.ours.keys():
        # The user may have tuned the rest, such as the timeout.
        wanted[event] = {**before.ours[event][0], "command": wanted[event]["command"]}
    expected = _Meaning(before.theirs, {event: [hook] for event, hook in wanted.items()})
    if before == expected:
        return settings.text

    text = _splice(settings, wanted, expected)
    if text is not None:
        return text
    hint = "remove memgit's hooks yourself"
    if wanted:
        hint = f"add these under `hooks` yourself: {json.dumps(expected.ours, default=str)}"
    raise settings.unusable(" is written in a way that memgit cannot edit without changing other settings", hint)


def _splice(settings: SettingsFile, wanted: dict[str, Hook], expected: _Meaning) -> str | None:
    """Return None unless the result means what is expected: anchors and merge keys can make a splice mean more."""
    try:
        text = remove_hooks(settings.text, is_our_command)
        # Each new key goes first, so the last event is added first.
        for event, hook in reversed(wanted.items()):
            text = add_hook(text, event, hook, settings.encoding.newline)
        return text if _read_meaning(text, settings) == expected else None
    except (yaml.YAMLError, ValueError, TypeError, RefusedError):
        return None


def _read_meaning(text: str, settings: SettingsFile) -> _Meaning:
    config = yaml.safe_load(text)
    if config is None:
        config = {}
    if not isinstance(config, dict):
        raise settings.unusable(" is not a mapping")
    events = config.get("hooks") or {}
    if not isinstance(events, dict):
        raise settings.unusable(": `hooks` is not a mapping")

    ours: dict[str, list[Hook]] = {}
    theirs: dict[str, Any] = {}
    for event, hooks in events.items():
        if isinstance(hooks, list):
            theirs[event] = [hook for hook in hooks if not is_our_hook(hook)]
            if our_hooks := [hook for hook in hooks if is_our_hook(hook)]:
                ours[event] = our_hooks
        elif hooks is not None and event in _OUR_EVENTS:
            raise settings.unusable(f": `hooks.{event}` is not a list")
        else:
            theirs[event] = hooks

    # An event with no hooks says the same as no event, and the order of events says nothing.
    their_events = sorted(repr((event, hooks)) for event, hooks in theirs.items() if hooks not in (None, []))
    other_settings = {key: value for key, value in config.items() if key != "hooks"}
    return _Meaning(repr((other_settings, their_events)), ours)
