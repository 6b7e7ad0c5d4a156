"""Classifies a file by its path alone."""

import re
from functools import lru_cache

_TEST_WORD = re.compile(r"[tT]est|spec|mock|e2e|^t/")
_TEST = re.compile(
    r"(^|/)(tests?|Tests|__tests__|__mocks__|__fixtures__|testdata|e2e|[\w-]+[_-]tests|[\w.]+\.\w*Tests)/"
    r"|(^|/)tests?[_-](e2e|integration|unit)/"
    r"|^(t|testing|spec)/"
    r"|(^|/)(test_[^/]*|tests?\.\w+|conftest\.py)$"
    r"|[._-](test|spec|test-d)\.\w+$"
    r"|(^|/)mock_\w+\.go$|_mock\.go$"
    r"|[a-z0-9]Tests?\.\w+$"
)
_WORKFLOWS = (".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/")
_VENDORED = re.compile(r"/(node_modules|vendor|third_party|site-packages)/")
_EXAMPLE_OR_TOOL = re.compile(
    r"(^|/)(docs?|examples?|samples?|playgrounds?|bench(es|marks?)?|scripts|fixtures)/"
    r"|(^|/)(\.|(setup|noxfile)\.py$|build\.rs$)"
    r"|\.config\.[cm]?[jt]s$"
)


def is_test(path: str) -> bool:
    # The first pattern is a quick filter: this runs for every path, and the second is slow.
    return bool(_TEST_WORD.search(path) and _TEST.search(path)) and not path.startswith(_WORKFLOWS)


def is_vendored(path: str) -> bool:
    """Whether a file is a copy of other people's code. Such files are not searched."""
    return path.endswith(".min.js") or bool(_VENDORED.search(f"/{path}"))


@lru_cache(8192)  # The search for users ranks each file once for every symbol that it may use.
def is_product(path: str) -> bool:
    """Whether a file is part of the product: not a test, an example, a tool or vendored code."""
    # Below `src/main` come the names of Java's packages, such as com.example.
    above_packages = path.partition("src/main/")[0]
    return not (is_test(path) or is_vendored(path) or _EXAMPLE_OR_TOOL.search(above_packages))


def nearness(path: str, other: str) -> int:
    """Returns the length of the leading folders that two paths share."""
    length = 0
    for mine, theirs in zip(path.split("/"), other.split("/"), strict=False):
        if mine != theirs:
            break
        length += len(mine) + 1
    return length
