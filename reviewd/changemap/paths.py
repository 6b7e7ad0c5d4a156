"""Classifies a file by its path alone."""

import re
from functools import lru_cache

_TEST_WORD = re.compile(r"[tT]est|spec|mock|e2e|fixtures|snapshots|cypress|\.cy\.|^t/")
_TEST_FOLDER = re.compile(
    r"(^|/)(tests?|Tests|__(tests?|mocks|fixtures|snapshots)__|testdata|e2e|cypress|[\w-]+[_-]tests|[\w.]+Tests)/"
    r"|(^|/)(tests?[_-](e2e|integration|unit)|[\w.]+\.(Unit|Integration)?Test|src/([a-z]\w*Test|testFixtures))/"
    r"|^(t|testing|spec)/"
)
_TEST_NAME = re.compile(
    r"(^|/)(tests?\.\w+|conftest\.py)$"
    r"|(^|/)test_[^/]*\.(pyx?|rb|rs|[ch](pp|xx)?|cc|cu|(ba)?sh|lua|[Rr]|jl|m|vim|ya?ml)$"
    r"|([._-](test|test-d|unittest)|\.spec)\.\w+$"
    r"|[_-]spec\.(rb|cr|lua|exs|coffee|[jt]sx?)$|_tests\.(rs|py|c|cc|cpp)$|\.cy\.[jt]sx?$"
    r"|(^|/)mock_\w+\.go$|_mock\.go$"
    r"|[a-z0-9]Tests?\.(java|kt|scala|groovy|cs|fs|vb|php|swift|mm?|cc|cpp|js)$"
)
_GO_MOCKS = re.compile(r"(^|/)mocks/\w+\.go$")
_NOT_PROGRAMS = re.compile(r"\.(in|txt|md|rst|html|css|json|ya?ml|toml|ini|cfg|xml|env|properties)$")
_JVM_PRODUCT = re.compile(r"(^|/)src/main/(java|kotlin|scala|groovy|resources)/.*")
"""Maven and Gradle build all of this into the product, whatever its packages and classes are called."""
_WORKFLOWS = (".github/workflows/", ".gitea/workflows/", ".forgejo/workflows/")
_VENDORED = re.compile(r"/(node_modules|vendor|third_party|site-packages)/")
_EXAMPLE = re.compile(r"(^|/)(examples?|samples?|playgrounds?|bench(es|marks?)?|fixtures)/")
_TOOL = re.compile(r"(^|/)(docs?/|scripts/|\.|(setup|noxfile)\.py$|build\.rs$)|\.config\.[cm]?[jt]s$")


def is_test(path: str) -> bool:
    """Whether a file is in a folder of tests, or is a program with the name of a test."""
    return may_be_test(path) and (not _NOT_PROGRAMS.search(path) or bool(_TEST_FOLDER.search(path)))


def may_be_test(path: str) -> bool:
    """Like `is_test`, but a name is enough for any kind of file: `api.test.yml` may be settings or a test."""
    # A quick filter: this runs for every path, and the other patterns are slow.
    if not _TEST_WORD.search(path) or path.startswith(_WORKFLOWS):
        return False
    path = _JVM_PRODUCT.sub("/", path)
    return bool(_TEST_FOLDER.search(path) or _TEST_NAME.search(path) or _GO_MOCKS.search(path))


def is_mock_package(path: str) -> bool:
    """Whether a file is a test only by being in a Go package called `mocks`, which the product can import."""
    return bool(_GO_MOCKS.search(path)) and not (_TEST_FOLDER.search(path) or _TEST_NAME.search(path))


def is_vendored(path: str) -> bool:
    """Whether a file is a copy of other people's code. Such files are not searched."""
    return path.endswith(".min.js") or bool(_VENDORED.search(f"/{path}"))


@lru_cache(8192)  # The search for users ranks each file once for every symbol that it may use.
def is_product(path: str) -> bool:
    """Whether a file is part of the product: not a test, an example, a tool or vendored code."""
    return not (is_test(path) or is_vendored(path) or is_example(path) or _TOOL.search(_above_packages(path)))


def is_example(path: str) -> bool:
    """Whether a file is in a folder of examples, benchmarks or fixtures."""
    return bool(_EXAMPLE.search(_above_packages(path)))


def _above_packages(path: str) -> str:
    """Below `src/main` come the names of Java's packages, such as com.example."""
    return path.partition("src/main/")[0]


def nearness(path: str, other: str) -> int:
    """Returns the length of the leading folders that two paths share."""
    length = 0
    for mine, theirs in zip(path.split("/"), other.split("/"), strict=False):
        if mine != theirs:
            break
        length += len(mine) + 1
    return length


def left_inline_module(inline_name: str, name: str, path: str) -> bool:
    """Whether both names spell one path in Rust: `page.Page` in a `mod page` block is `Page` in page.rs."""
    module = path.removesuffix(".rs").removesuffix("/mod").rpartition("/")[2]
    return path.endswith(".rs") and inline_name == f"{module}.{name}"
