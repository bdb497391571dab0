"""Regular expressions that compile on first use: a command needs few, and compiling all slows its start."""

import re
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        method = getattr(re.compile(self._pattern, self._flags), name)
        # Stored on the instance, so that later calls go straight to the compiled pattern.
        setattr(self, name, method)
        return method


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`. Only call its methods: `re.sub` rejects it, and `match.re` is another object."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
