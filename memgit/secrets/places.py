"""Secrets that are known by their place in a URL or a command, where no label names them."""

import re
from collections.abc import Callable, Iterator
from functools import partial

from memgit.secrets.spans import Span, holds_any
from memgit.secrets.values import could_be_password, is_random, is_stand_in

# A short word there is a default, as in "postgres:postgres@localhost".
_is_password = partial(could_be_password, min_word_chars=9)
_ARGUMENT = r"[\"']?(?P<value>[^\s\"'`]{4,400})"
# The other arguments of the same command.
_OTHERS = r"[^\n|;&]{0,300}?"


def _is_paired_password(value: str) -> bool:
    """A slash also parts two names, as in "amy / build-bot2"."""
    return could_be_password(value) and (is_random(value) or holds_any(value, tuple("!#$%^&*")))


# The kind, the lower-case words of which one must occur, a pattern whose group `value` is the secret, and its test.
_PLACES: tuple[tuple[str, tuple[str, ...], str, Callable[[str], bool]], ...] = (
    # The last @ ends a password that has one of its own.
    ("password in a URL", ("://",), r"://[^\s/:@]{0,64}:(?P<value>[^\s/\"'`]{4,200})@", _is_password),
    ("credential in a URL", ("://",), r"://(?P<value>[\w-]{20,200})(?::x-oauth-basic|:)?@", is_random),
    (
        "credential in a URL",
        ("alchemy", "infura", "quiknode"),
        r"(?:alchemy(?:api)?\.(?:com|io)/v2|infura\.io(?:/ws)?/v3|quiknode\.pro)/(?P<value>[\w-]{20,})",
        is_random,
    ),
    # Weather services call their key that. An application's public id is a number, a name or a UUID.
    ("credential in a URL", ("appid=",), r"(?i)[?&]appid=(?P<value>[0-9a-f]{32})\b", is_random),
    # "Login: admin / X". Without the user's name, a login is the name.
    (
        "password",
        ("login",),
        r"(?i)\blogin\b[*_]{0,2}(?: (?:for|to|at|on)(?: [\w.-]{1,30}){1,3})?(?::| is)[*_]{0,2} `?[\w.@-]{1,40}`? / `?"
        r"(?P<value>[^\s`]{7,200}[^\s`.,;)])",
        _is_paired_password,
    ),
    (
        "password",
        (" -u", "--user", "--proxy-user"),
        rf" (?:-u ?|--(?:proxy-)?user[ =])[\"']?[\w.@$-]{{1,64}}:{_ARGUMENT}",
        _is_password,
    ),
    ("credential", (" -u ", " --user "), r" (?:-u|--user) [\"']?(?P<value>[\w-]{20,200}):(?![^\s\"'])", is_random),
    # With a space after it, mysql's -p asks for the password, and the next word is a database.
    ("password", ("mysql", "mariadb"), rf"(?:mysql|mariadb){_OTHERS} -p{_ARGUMENT}", _is_password),
    (
        "password",
        ("sshpass", " login ", "mongo"),
        rf"(?:sshpass|(?:docker|podman|registry|az|oc) login|mongo(?:sh|dump|restore)? (?=-))"
        rf"{_OTHERS}(?<= )-p ?{_ARGUMENT}",
        _is_password,
    ),
    ("password", ("redis-cli",), rf"redis-cli{_OTHERS} -a {_ARGUMENT}", _is_password),
    ("credential", ("secret set",), rf"secret set{_OTHERS} (?:-b|--body|--value)[ =]{_ARGUMENT}", _is_password),
    (
        "password",
        ("--password-stdin", "--with-token", "sudo -s"),
        rf"echo (?:-n )?{_ARGUMENT}[\"']? ?\|{_OTHERS}(?:--password-stdin|--with-token|sudo -S)",
        _is_password,
    ),
)


def find_placed(text: str, lowered: str) -> Iterator[Span]:
    for kind, words, pattern, is_likely in _PLACES:
        if not holds_any(lowered, words):
            continue
        for match in re.finditer(pattern, text):
            if is_likely(match["value"]) and not is_stand_in(match["value"]):
                yield Span(*match.span("value"), kind)
