"""Finding secrets in text, and hiding them."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from memgit.patterns import lazy_pattern

HIDDEN = "[secret hidden]"

# Each shape lists the lower-case words that must occur, so most text compiles no pattern at all.
_SHAPES: tuple[tuple[str, tuple[str, ...], str], ...] = (
    (
        "private key",
        ("private key",),
        r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?s:.{0,8000}?)-----END [A-Z0-9 ]{0,40}-----|(?:\s+[A-Za-z0-9+/=]{16,})*)",
    ),
    ("GitHub token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), r"gh[pousr]_[A-Za-z0-9]{30,}"),
    ("GitHub token", ("github_pat_",), r"github_pat_\w{30,}"),
    ("GitLab token", ("glpat-",), r"glpat-[\w-]{20,}"),
    ("API key", ("sk-",), r"sk-(?:(?:ant|proj|or|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{20,})"),
    ("API key", ("xai-", "gsk_", "pplx-", "hf_", "npm_"), r"(?:xai-|gsk_|pplx-|hf_|npm_)[A-Za-z0-9]{30,}"),
    ("AWS access key", ("akia", "asia"), r"(?:AKIA|ASIA)[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Google credential", ("aiza", "ya29.", "gocspx-"), r"AIza[\w-]{35}|(?:ya29\.|GOCSPX-)[\w-]{24,}"),
    ("Slack token", ("xox", "xapp-"), r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{10,}"),
    ("Slack webhook", ("hooks.slack",), r"hooks\.slack\.com/services/\w+/\w+/\w{16,}"),
    ("Discord webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d+/[\w-]{30,}"),
    ("Telegram bot token", (":aa",), r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    ("Stripe key", ("k_live_", "k_test_", "whsec_"), r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("PyPI token", ("pypi-ag",), r"pypi-Ag[\w-]{40,}"),
    ("SendGrid key", ("sg.",), r"SG\.[\w-]{20,}\.[\w-]{30,}"),
    ("age key", ("age-secret-key-",), r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    ("JSON web token", ("eyj",), r"eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,}"),
)

# What joins a name to its value: "password is X", "password for the db: X", "password=X", "| password | X |".
_IS = (
    r"[*_`\"'\\]{0,3}(?:[ \t]?\([^()\n]{1,40}\))?"
    r"(?:(?:[ \t]+[\w.@/'-]{1,30}){0,5}?\s+(?:is|was|to)(?:\s+(?:now|currently|still|just))?\b:?"
    r"|(?:[ \t]+(?:for|of|on|to)(?:[ \t]+[\w.@/'-]{1,30}){1,4})?(?:[ \t]*[:=：]>?|[ \t]+[-—–|→](?=[ \t]))"
    r"|[ \t]*[是为は])"
    r"[*_]{0,2}\s{0,8}[*`\"'“\\]{0,3}(?P<value>[^\s`\"'”，。]{6,200})"
)
_PASSWORD = r"(?:password|passwd|passphrase|passcode|(?<![a-z])pwd|(?<=_)pass\b|密码|パスワード)"
# The name, the words that must occur, the pattern, the shortest value, and whether it must look random.
_NAMED: tuple[tuple[str, tuple[str, ...], str, int, bool], ...] = (
    ("password", ("passw", "passphrase", "passcode", "pwd", "_pass", "密码", "パスワード"), _PASSWORD + _IS, 7, True),
    ("password", ("password",), r"password[ \t]+[`\"']?(?P<value>(?=\S{0,40}\d)[^\s`\"']{10,200})", 10, True),
    (
        "password",
        ("password",),
        r"(?<![^\s`])(?P<value>[^\s`]{8,200})`? is (?:the|my|our)(?: \w+){0,3} password\b",
        8,
        True,
    ),
    ("password in a URL", ("://",), r"://[^\s/:@]{0,64}:(?P<value>[^\s/@]{4,200})@", 9, False),
    ("password in a URL", ("://",), r"://[^\s/:@]{0,64}:(?P<value>[^\s/@]{4,200})@", 6, True),
    (
        "authorization header",
        ("bearer", "basic"),
        r"(?:bearer|authorization: basic)[ \t]+(?P<value>[\w.~+/=-]{16,400})",
        16,
        True,
    ),
    (
        "credential",
        ("key", "token", "secret"),
        r"(?:(?:api|access|secret|private|signing|auth|bot|admin|deploy|refresh|wallet)"
        r"[ _-]?(?:key|token)|_token|secret)" + _IS,
        16,
        True,
    ),
    # A bare "token" is often a coin, whose address is longer or starts with 0x.
    (
        "credential",
        ("token",),
        r"\btoken(?: is|:|=) ?[`\"']?(?P<value>[0-9a-f]{32}(?:[0-9a-f]{8}|[0-9a-f]{32})?)\b",
        32,
        True,
    ),
    ("credential in a URL", ("token=", "key="), r"[?&](?:token|key)=(?!0x)(?P<value>[\w.~+/=-]{20,400})", 20, True),
)
# Variables, placeholders, paths, links, dates, versions, addresses, calls, lengths and the names of algorithms.
_NOT_A_VALUE = lazy_pattern(
    r"(?:\$[A-Za-z]+(?:_\w+)?|\$[A-Z0-9_]+|\$?[<{%(\[].*|[~.]{0,2}/[a-z0-9_.-]+(?:/[\w.-]*)*|\w+://.*"
    r"|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+|\d{4}-\d\d-\d\d.*|v?\d+(?:\.\d+)+|0x[0-9a-fA-F]{40}"
    r"|[\w.-]*/[\w/.-]+\.[a-z]{2,5}(?::\d+)?|[a-z0-9_.-]+\.[a-z]{2,5}(?::\d+)?|[a-z_.]+[(\[].*|\d{1,4}[-+][a-z-]+"
    r"|(?i:(?:sha|aes|rsa|argon|pbkdf|base|utf|ed|oauth|bcrypt|scrypt|hmac|md5)[a-z-]{0,6}\d*[a-z-]*\d*))"
)


@dataclass(frozen=True)
class Secret:
    kind: str
    line: int
    start: int
    value: str = field(repr=False)

    @property
    def fingerprint(self) -> str:
        """A name for this value that is safe to print and to store."""
        return _fingerprint(self.value)


def find_secrets(text: str, allowed: Collection[str] = ()) -> list[Secret]:
    """Return the secrets in `text`, in order, except those whose fingerprint is `allowed`."""
    found: list[Secret] = []
    end, line, counted_to = 0, 1, 0
    for start, value, kind in sorted(_matches(text), key=lambda hit: (hit[0], -len(hit[1]))):
        if start < end:
            continue
        line += text.count("\n", counted_to, start)
        end, counted_to = start + len(value), start
        if not allowed or _fingerprint(value) not in allowed:
            found.append(Secret(kind, line, start, value))
    return found


def hide_secrets(text: str, allowed: Collection[str] = ()) -> str:
    """Return `text` with each secret replaced. Hide first, then shorten: a cut secret is not found."""
    kept, done = [], 0
    for secret in find_secrets(text, allowed):
        kept.append(text[done : secret.start])
        done = secret.start + len(secret.value)
    return HIDDEN.join([*kept, text[done:]])


def _matches(text: str) -> Iterator[tuple[int, str, str]]:
    lowered = text.lower()
    for kind, words, pattern in _SHAPES:
        if any(word in lowered for word in words):
            # "sk-" ends "task-" too, but a longer prefix is a sign wherever it stands.
            edge = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt]))" if min(map(len, words)) < 4 or "asia" in words else ""
            for match in re.finditer(f"{edge}(?:{pattern})", text, re.ASCII):
                yield match.start(), match[0], kind
    for kind, words, pattern, min_chars, is_random in _NAMED:
        if any(word in lowered for word in words):
            for match in re.finditer(pattern, text, re.IGNORECASE):
                value = match["value"].rstrip(".,;:)*|\\")
                if (
                    len(value) >= min_chars
                    and not _NOT_A_VALUE.fullmatch(value)
                    and (not is_random or _looks_random(value))
                ):
                    yield match.start("value"), value, kind


def _looks_random(value: str) -> bool:
    if len(set(value)) < 5 or sum(not char.isascii() for char in value) * 4 > len(value):
        return False
    if value.isdigit():
        return len(value) >= 8
    has_letter = any(char.isalpha() for char in value)
    if has_letter and any(char.isdigit() for char in value):
        return True
    # Without digits, tell "xKqPzLmWvB" and "Tr#ub@dor" from "rotated" and "LastPass".
    case_flips = len(re.findall(r"[a-z][A-Z]", value))
    return case_flips >= 3 or (has_letter and re.search(r"\w[!@#$%^&*]\w", value) is not None)


@lru_cache(maxsize=1024)
def _fingerprint(value: str) -> str:
    import hashlib

    # Fingerprints end up in CI logs, so guessing a weak password from one should be slow.
    digest = hashlib.pbkdf2_hmac("sha256", value.encode("utf-8", "surrogatepass"), b"memgit", 10_000)
    return "s" + digest.hex()[:10]
