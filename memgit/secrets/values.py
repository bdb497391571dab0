"""Judging a value by itself: whether it is random, could be a password, or only stands where a secret would."""

from memgit.patterns import lazy_pattern
from memgit.secrets.spans import holds_any

_MIN_DISTINCT_CHARS = 5
_MAX_NON_ASCII_SHARE = 0.25

# "getS3Url" is the pieces get, S, 3 and Url.
_PIECE = lazy_pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_SEGMENT = lazy_pattern(r"[^-_./:=,]+")
_UNPRONOUNCEABLE = lazy_pattern(r"[^aeiouy]{5}|^[^aeiouy]{3,4}$|q[^ul]|[jvx][^aeiouycpt]|[^aeiouybdn]j")
_MIN_WORD_CHARS = 3
_MIN_SHARE_IN_WORDS = 0.5
_MAX_NUMBERS_IN_NAME = 2
_MIN_NOISE_CHARS = 8
_MAX_ABBREVIATION_CHARS = 9
_UUID = lazy_pattern(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# A licence or recovery key: four or more groups of one length.
_GROUPS = lazy_pattern("|".join(f"[A-Z0-9]{{{size}}}(?:-[A-Z0-9]{{{size}}}){{3,}}" for size in (4, 5, 6)))

_FILLER = lazy_pattern(r"[xX]{3,}|0{6,}|[*•#]{3,}")
_MIN_FILLER_SHARE = 0.4
_ELISIONS = ("...", "…", "***", "•••")
# The first are too long to turn up by chance. The others count only as whole words.
_STAND_IN_STRINGS = ("example", "changeme", "placeholder", "redacted")
_STAND_IN_WORDS = frozenset("dummy fake here hidden insert masked replace sample todo your yours".split())
_SEQUENCES = ("0123456789" * 4, "abcdefghijklmnopqrstuvwxyz0123456789", "01234567890abcdef", "0123456789abcdef" * 4)

_REFERENCE = lazy_pattern(
    r"\$[A-Za-z]+(?:_\w+)?|\$[A-Z0-9_]+|\$env:.*"  # $db_pass
    r"|\$[{(].*|[<\[({].*[>\])}]|(?:[<\[(]|\{\{)[\w.:-]*|%\w+%|%\(.*"  # ${PASS}, <yours>, {{vault, %PASS%
    r"|[~.]{0,2}/[a-z0-9_.-]+(?:/[\w.-]*)*|/Users/.*|[A-Z]?:?\\.*"  # ~/.ssh/id_rsa
    r"|\w+://.*|arn:.*"  # vault://db
    r"|[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+"  # OPENAI_API_KEY
    r"|[\w.-]*/[\w/.-]+\.[a-z]{2,5}(?::\d+)?"  # config/app2.yaml:12
    r"|(?:[\w.+-]+@)?[a-z0-9_.-]+\.[a-z]{2,5}(?::\d+)?"  # db2.example.com:5432, or a mail address
    r"|[a-z_]+(?:\.[a-z_]+)*\.(?:[A-Za-z_]{4,}\d?|[A-Z]+_[A-Z0-9_]+)"  # settings.DB_PASS
    r"|[.(\[{]?(?:[a-z_]+=)?[a-z_]{3,}\d{0,2}[(\[].*"  # getenv(
    r"|(?:[a-z_]\w*(?:\.\w{3,})+|[a-z]{2,}(?:[A-Z][a-z]+)+\w{0,2})[(\[].*"  # os.getenv(
    r"|[A-Z][A-Za-z]+[(\[][A-Za-z]*\]?"  # Optional[str]
    r"|(?:[A-Z_]{3,}\d?|[a-z_.]{3,}\d?)=.*"  # the next variable, after one that is empty
)
_TECHNICAL_TERM = lazy_pattern(
    r"\d{4}-\d\d-\d\d.*|v?\d+(?:\.\d+)+[\w+-]*"  # 2026-01-05, v1.2.3
    r"|[A-Z]{2,10}(?:-\d+)+[A-Z]?|(?:PR|GH)?#\d+"  # JIRA-4821, PR#12
    r"|\d\d?:\d\d\S{0,8}|(?i:(?:ctrl|cmd|alt)\+.*)"  # 10:30am, Ctrl+F5
    r"|\w+-(?:[a-z]{3,}ed|only|less|style|compliant)"  # 2FA-protected
    r"|[a-z][a-z0-9]*(?:[-_/][a-z]+)*/[a-z]+(?:[-_/][a-z]+)*\d?"  # k8s-secret/db
    r"|\d{1,4}(?:[-+][a-z-]+|[a-z]{1,5})"  # 12-characters, 90days
    r"|\w+[<>]=?[\d.]+"  # score>=3
    r"|(?i:1password\S*|(?:[a-z]+-)?(?:sha|aes|rsa|argon|pbkdf|base|utf|ed|oauth|[bs]crypt|hmac|md|fido|tls|wpa)"
    r"-?\d[\d.]*(?:id|[id])?(?:[-+/]\w+)*)"  # argon2id, scram-sha-256, base64-encoded
)

_MIN_PASSWORD_CHARS = 6
_MIN_PASSWORD_DIGITS = 8
_PASSWORD_SYMBOL = lazy_pattern(r"\w[!@#$%^&*]+\w|[A-Za-z][@#$%^&]$")
_MIN_PASSPHRASE_WORDS = 4
# A value made of words is a remark or a variable's name, and no password, if it has one of these.
_REMARK_WORDS = frozenset(
    """
    a an and are as at be by for from in is it my no not of on or per see the to via was with
    blank changed config default disabled empty enabled encrypted env expired false hashed incorrect input
    invalid length max min missing needed none null optional prompt provided required reset rotated stored
    string true unchanged undefined unknown unset value vault wrong
    credentials key pass passphrase passwd password pw pwd secret token user username
    """.split()
)


def is_stand_in(value: str) -> bool:
    """Whether `value` is a placeholder, a masked value, or says where the real one is."""
    if is_placeholder(value) or any(value.lower() in sequence for sequence in _SEQUENCES):
        return True
    return _REFERENCE.fullmatch(value) is not None


def is_placeholder(value: str) -> bool:
    """Whether `value` only imitates a secret, as `sk-xxxxxxxx` and `your-key-here` do."""
    if holds_any(value, _ELISIONS) or holds_any(value.lower(), _STAND_IN_STRINGS):
        return True
    filler_chars = sum(map(len, _FILLER.findall(value)))
    if filler_chars >= len(value) * _MIN_FILLER_SHARE:
        return True
    # A long random value spells a short word now and then.
    return not _STAND_IN_WORDS.isdisjoint(words_in(value)) and not is_random(value)


def is_random(value: str) -> bool:
    """Whether most of `value` is neither words nor numbers.

    Entropy cannot say this of a short string: `refreshAccessTokenV2` has more of it than 20 random hex digits.
    """
    if not _is_varied(value):
        return False
    if is_uuid(value) or (_GROUPS.fullmatch(value) and not value.replace("-", "").isdigit()):
        return True
    segments = _SEGMENT.findall(value)
    noise_chars = sum(len(segment) for segment in segments if _is_noise(segment))
    return noise_chars >= _MIN_NOISE_CHARS and 2 * noise_chars > sum(map(len, segments))


def is_uuid(value: str) -> bool:
    return _UUID.fullmatch(value) is not None


def could_be_password(value: str, min_word_chars: int | None = None) -> bool:
    """Whether a person or a generator might have chosen `value`.

    In prose it takes more than letters, or "the password is rotated" would count. Where syntax leaves no doubt that
    this is the value, as quotes and `NAME=` do, plain words of `min_word_chars` are enough.
    """
    if len(value) < _MIN_PASSWORD_CHARS or not _is_varied(value) or _TECHNICAL_TERM.fullmatch(value):
        return False
    if value.isdigit():
        return min_word_chars is not None or len(value) >= _MIN_PASSWORD_DIGITS
    if not any(map(str.isalpha, value)):
        return False
    if any(map(str.isdigit, value)) or _PASSWORD_SYMBOL.search(value) or is_random(value):
        return True
    words = words_in(value)
    if not words or not _REMARK_WORDS.isdisjoint(words):
        return False
    is_passphrase = len(words) >= _MIN_PASSPHRASE_WORDS and value.islower() and not holds_any(value, ("/", "_"))
    return is_passphrase or (min_word_chars is not None and len(value) >= min_word_chars)


def words_in(name: str) -> list[str]:
    """Split `dbAdmin_PASS` into db, admin and pass."""
    return [piece.lower() for piece in _PIECE.findall(name)]


def _is_varied(value: str) -> bool:
    non_ascii_chars = 0 if value.isascii() else sum(not char.isascii() for char in value)
    return len(set(value)) >= _MIN_DISTINCT_CHARS and non_ascii_chars <= len(value) * _MAX_NON_ASCII_SHARE


def _is_noise(segment: str) -> bool:
    if len(segment) <= _MIN_WORD_CHARS or segment.isdigit():
        return False
    pieces = words_in(segment)
    # STARTTLS and nftables are no words, and no accidents either.
    if len(pieces) == 1:
        return len(segment) > _MAX_ABBREVIATION_CHARS and len(_UNPRONOUNCEABLE.findall(pieces[0])) > 1
    # Chance changes between cases and digits far more often than a name does.
    if len(pieces) > _MIN_WORD_CHARS and len(segment) < len(pieces) * _MIN_WORD_CHARS:
        return True
    letters = [piece for piece in pieces if piece.isalpha()]
    words = [piece for piece in letters if _is_word(piece)]
    has_scattered_digits = len(pieces) - len(letters) > _MAX_NUMBERS_IN_NAME
    return has_scattered_digits or sum(map(len, words)) < sum(map(len, letters)) * _MIN_SHARE_IN_WORDS


def _is_word(piece: str) -> bool:
    is_hex = not piece.strip("abcdef")
    return len(piece) >= _MIN_WORD_CHARS and not is_hex and not _UNPRONOUNCEABLE.search(piece)
