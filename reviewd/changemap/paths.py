"""What a file's path alone says about it."""

import re
from posixpath import commonpath

_TEST = re.compile(
    r"(^|/)(tests?|__tests__|__mocks__|testdata|e2e|[\w-]+[_-]tests)/"
    r"|^(t|testing|spec)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|[._-](test|spec|test-d)\.\w+$"
    r"|[a-z0-9]Tests?\.\w+$"
)
_FOREIGN = re.compile(r"(^|/)(node_modules|vendor|third_party|site-packages)/|\.min\.js$")
_ASIDE = re.compile(
    r"(^|/)(docs?|examples?|samples?|playgrounds?|bench(es|marks?)?|scripts|fixtures)/"
    r"|(^|/)(\.|(setup|noxfile)\.py$|build\.rs$)"
    r"|\.config\.[cm]?[jt]s$"
)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def is_vendored(path: str) -> bool:
    """Other people's code, which is not searched."""
    return bool(_FOREIGN.search(path))


def is_product(path: str) -> bool:
    """Neither a test, an example nor a tool."""
    # Below `src/main` come the names of Java's packages, such as com.example.
    return not (is_test(path) or is_vendored(path) or _ASIDE.search(path.partition("src/main/")[0]))


def nearness(path: str, other: str) -> int:
    """Greater for paths that share more folders."""
    return len(commonpath([path, other]))
