"""Finds secrets by their context: after a name such as `password`, in a URL, or in an authorization header."""

import re
from collections.abc import Iterator

from reviewd.signals.tokens import Secret

_SUFFIX = r"(?P<suffix>\w{0,24}+)"
_ASSIGNED = re.compile(
    _SUFFIX
    + r"""(?:\\?["'])?\]?(?::[ ]?&?str(?:ing)?|[ ]string)?  # the end of a key, or a type
    [ \t]{0,40}+ (?::=|=>|[!=]==?|[:=>]|(?<=["'])(?:,|[ ]value=)(?=[ ]?["'])) [ \t]{0,40}+
    (?:[bru@]?\\?(?P<quote>["'`]))?
    (?P<value>(?(quote)(?:(?!\\?(?P=quote))\S){8,4096}+|[^\s"'`,;&<>(){}\[\]\\]{8,}+))
    (?(quote)\\?(?P=quote))""",
    re.VERBOSE,
)
# In a settings file, an unquoted password may contain any punctuation.
_TO_LINE_END = re.compile(
    _SUFFIX + r""" ?[=:] ?(?P<quote>)(?P<value>[^\s"'`]{8,200}+)(?= +#|[ \t\r]*$)""", re.MULTILINE
)

# One pattern for each word, because a search that starts with a literal is many times faster.
_PASSWORD_WORDS = [re.compile(word) for word in ("pass(?:word|wd|phrase|(?<=[_.-]pass)(?![a-z]))", "pwd", "secret")]
_KEY_WORDS = [re.compile(word) for word in ("token", "credential", r"auth\b", "key")]
_SECRET_KEY_PREFIX = re.compile(
    r"(?:api|app|access|account|auth|client|encryption|master|priv|private|secret|service|signing|subscription)[_.-]?\Z"
)
_METADATA_SUFFIX = re.compile(
    r"_?(?:id|url|uri|file|path|dir|name|type|hash|sha|digest|field|header|addr|endpoint|arn|ref|iz)"
)
_IN_URL = re.compile(r"""://(?P<user>[^\s:/@"'`]{0,100}+):(?P<value>[^\s/"'`]{3,200})@(?P<host>[\w.-]*)""")
_IN_HEADER = [re.compile(scheme + r" (?P<value>[\w.~+/-]{20,}+=*+)") for scheme in ("bearer", "basic", "token")]

_PLACEHOLDER = re.compile(
    r"^[$%@/~#:*.\\-]|[{<]|\$\(|\[redacted|://|\.\.\.|…|\*\*\*|xxxx|change.?(?:me|this|it)|placeholder|123456|abcdef"
    r"|(?<![a-z])(?:your|my[_-]|test|example|sample|dummy|fake|mock|invalid|wrong|foo)",
    re.IGNORECASE,
)
_STOCK_PASSWORD = re.compile(
    r"(?:my)?(?:pass(?:word|wd)?|pw|pwd|secret|token|api.?key|key|bar|guest|admin|root)\d?", re.IGNORECASE
)
_VERSION = re.compile(r"[~^v]?\d{1,4}\.\d{1,4}\.\d{1,4}(?:[.+-][0-9a-z]{1,14}){0,4}")
_PACKAGE_LIST = re.compile(r"(?:^|/)(?:package(?:-lock)?\.json|pnpm-(?:lock|workspace)\.yaml|Cargo\.toml)$")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_CAMEL = re.compile(r"[A-Z][a-z]{2,}")
_KEY_TEXT = re.compile(r"[\w.~+/=-]+", re.ASCII)
_HEX = re.compile(r"[0-9a-fA-F-]{32,}")
_SAMPLE_PATH = re.compile(
    r"(?:^|[/_.-])(?:tests?|specs?|testdata|fixtures?|examples?|samples?|docs?)[/_.-]", re.IGNORECASE
)
_SETTINGS_PATH = re.compile(
    r"(?:^|/)[^./]*$|\.(?:env(?:rc|\..*)?|ya?ml|ini|cfg|cnf|conf|config|properties|sh|xml|txt|npmrc|pypirc)$",
    re.IGNORECASE,
)


def find_credentials(path: str, text: str) -> Iterator[Secret]:
    """Yields the passwords, keys and tokens in `text`.

    In tests and documentation only random values count, because the passwords there are made up.
    """
    has_versions = bool(_PACKAGE_LIST.search(path))
    for secret in _candidates(path, text):
        # A package may be called `next-auth` or `generate-password`.
        if not (has_versions and _VERSION.fullmatch(text, secret.start, secret.end)):
            yield secret


def _candidates(path: str, text: str) -> Iterator[Secret]:
    # Unlike `str.lower`, this keeps every character at its index.
    lower = text.encode("ascii", "replace").lower().decode()
    is_production = not _SAMPLE_PATH.search(path)
    # Outside settings files, an unquoted value is a variable.
    is_settings_file = bool(_SETTINGS_PATH.search(path))
    forms = (_ASSIGNED, _TO_LINE_END) if is_settings_file else (_ASSIGNED,)
    for word in _PASSWORD_WORDS:
        for span, quoted in _assigned_values(lower, word, forms):
            if _is_secret(text[slice(*span)], allow_memorable=is_production and (quoted or is_settings_file)):
                yield Secret(*span, "password")
    keys = [span for word in _KEY_WORDS for span, _ in _assigned_values(lower, word, (_ASSIGNED,))]
    keys += [match.span("value") for pattern in _IN_HEADER for match in pattern.finditer(lower)]
    yield from (Secret(*span, "key or token") for span in keys if _is_secret(text[slice(*span)], allow_memorable=False))
    yield from _in_urls(text, is_production)


def _assigned_values(
    lower: str, word: re.Pattern[str], forms: tuple[re.Pattern[str], ...]
) -> Iterator[tuple[tuple[int, int], bool]]:
    """Yields the span of each value assigned to a name that contains `word`, and whether the value is quoted."""
    position = 0
    while name := word.search(lower, position):
        position = name.end()
        if name[0] == "key" and not _SECRET_KEY_PREFIX.search(lower, max(name.start() - 16, 0), name.start()):
            continue
        for match in filter(None, (form.match(lower, name.end()) for form in forms)):
            position = max(position, match.end())
            if not _METADATA_SUFFIX.match(match["suffix"]) and not lower.startswith(
                ("(", "[", "{"), match.end("value")
            ):
                yield match.span("value"), bool(match["quote"])


def _in_urls(text: str, is_production: bool) -> Iterator[Secret]:
    for match in _IN_URL.finditer(text):
        value = match["value"]
        has_real_host = is_production and "." in match["host"] and not re.search(r"example|^127\.", match["host"])
        if value == match["user"]:
            continue
        if _is_secret(value, allow_memorable=is_production) or (has_real_host and not _is_placeholder(value)):
            yield Secret(*match.span("value"), "password in a URL")


def _is_secret(value: str, *, allow_memorable: bool) -> bool:
    """Returns whether `value` looks like a secret.

    With `allow_memorable`, a password that a person made up counts too.
    """
    if len(value) >= 32 and _is_random(value):
        # It may hold a word such as `foo` by chance, or start with a slash.
        return "xxxxxxxx" not in value.lower()
    return not _is_placeholder(value) and (_is_random(value) or (allow_memorable and _has_letters_and_digits(value)))


def _is_placeholder(value: str) -> bool:
    return bool(_PLACEHOLDER.search(value) or _STOCK_PASSWORD.fullmatch(value))


def _has_letters_and_digits(value: str) -> bool:
    return bool(re.search(r"\d", value) and re.search(r"[A-Za-z]", value))


def _is_random(value: str) -> bool:
    """Returns whether `value` looks randomly generated.

    Entropy cannot tell a short key from an identifier, but the mean length of its runs of letters and digits can.
    """
    if len(value) < 16 or not _KEY_TEXT.fullmatch(value) or len(set(value)) < 8:
        return False
    if sum(map(len, _CAMEL.findall(value))) > 0.7 * len(value):
        return False
    pieces = _PIECE.findall(value)
    # Runs are longer where the letters have one case, and a name has few digits to end them.
    one_case = value.isalnum() and (value.islower() or value.isupper())
    longest_mean = 2.5
    if _has_letters_and_digits(value):
        longest_mean = 5 if one_case else 3.5
    has_short_runs = len(pieces) > 4 and sum(map(len, pieces)) <= longest_mean * len(pieces)
    return bool(_HEX.fullmatch(value)) or has_short_runs
