"""Regular expressions that compile on first use: a command needs few, and compiling all slows its start."""

import re
from typing import Any, cast


class _Lazy:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = pattern, flags

    def __getattr__(self, name: str) -> Any:
        # Stored on the instance, so that later calls go straight to the compiled pattern.
        method = self.__dict__[name] = getattr(re.compile(*self._source), name)
        return method


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`. Only call its methods: `re.sub` rejects it, and `match.re` is another object."""
    return cast("re.Pattern[str]", _Lazy(pattern, flags))
