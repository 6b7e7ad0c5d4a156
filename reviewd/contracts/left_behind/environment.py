"""Finds deployment files that set a variable which nothing reads any more, and imports of a dropped package."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from posixpath import basename, dirname

from reviewd.changemap.paths import is_test
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence
from reviewd.contracts.left_behind.old_names import OldName, is_distinctive
from reviewd.records.contract import Contract, ContractChange, ContractKind

_DEPLOYMENT_FILE = re.compile(r"(^|/)(\.env[^/]*|[^/]*\.env|Dockerfile[^/]*|Procfile)$|\.(ya?ml|tf|toml|service)$")
_READ_BY_OTHERS = re.compile(
    r"(POSTGRES|PG|MYSQL|MONGO|REDIS|NODE|NPM|NEXT(AUTH)?_(?!PUBLIC)|AWS|AZURE|GOOGLE|OPENAI|ANTHROPIC|GITHUB|GH_|OTEL"
    r"|SENTRY|RAILS|RACK|DJANGO|FLASK|PYTHON|JAVA|ASPNET|DOTNET|RUST|CARGO|DOCKER|HF_|VERCEL|XDG|LC_|SSL_).*|.*_PROXY"
)

_IMPORTS = {
    r"package\.json": (r"\.([cm]?[jt]sx?|vue|svelte)$", r"""(\bfrom|\bimport|\brequire)\s*\(?["']{name}["'/]"""),
    r"go\.mod": (r"\.go$", r"""^\s*(import\s+)?([\w.]+\s+)?"{name}(/[^"]*)?"\s*$"""),
    r"Cargo\.toml": (r"\.rs$", r"^\s*(pub )?use {name}\b"),
    r"Gemfile": (r"\.(rb|rake)$", r"""^\s*require ["']{name}["'/]"""),
    r".*\.(txt|in)|pyproject\.toml|setup\.\w+|Pipfile": (r"\.py$", r"^(from|import) {name}\b"),
}
"""By the name of a manifest: the files that may import its packages, and how they do."""

_PYTHON_MODULES = {
    "beautifulsoup4": "bs4",
    "djangorestframework": "rest_framework",
    "pillow": "PIL",
    "pyjwt": "jwt",
    "pyyaml": "yaml",
    "scikit-learn": "sklearn",
}


def old_setting_names(index: ContractIndex, contracts: Sequence[Contract]) -> Iterator[OldName]:
    for contract in _removed(contracts, ContractKind.SETTING):
        name = contract.name
        if is_distinctive(name) and not _READ_BY_OTHERS.fullmatch(name):
            yield OldName(name, contract.kind, name, contract.node, partial(_setting_uses, name))


def old_package_names(index: ContractIndex, contracts: Sequence[Contract]) -> Iterator[OldName]:
    added = [each.name.lower() for each in contracts if each.kind is ContractKind.PACKAGE and each.after]
    for contract in _removed(contracts, ContractKind.PACKAGE):
        for manifest, (paths, statement) in _IMPORTS.items():
            module = _module_of(contract.name, paths)
            # `psycopg2-binary` in place of `psycopg2` supplies the same module.
            if re.fullmatch(manifest, basename(contract.path)) and not any(module.lower() in name for name in added):
                pattern = statement.format(name=re.escape(module))
                find_uses = partial(_package_uses, contract, module, paths, pattern)
                yield OldName(contract.name, contract.kind, contract.name, contract.node, find_uses, word=module)


def _removed(contracts: Sequence[Contract], kind: ContractKind) -> list[Contract]:
    return [each for each in contracts if each.kind is kind and each.change is ContractChange.REMOVED]


def _setting_uses(name: str, search: NameSearch) -> list[Occurrence]:
    """Returns the lines that set the variable, unless a script, a template or other code may still read it."""
    occurrences = [
        each for each in search.matches(name, rf"\b{re.escape(name)}\b") if each.role and not is_test(each.path)
    ]
    assignments = [each for each in occurrences if _DEPLOYMENT_FILE.search(each.path) and _is_set_on_line(each)]
    is_read = len(assignments) < len(occurrences)
    return [] if is_read else [each for each in assignments if not search.is_added(each)]


def _is_set_on_line(occurrence: Occurrence) -> bool:
    assignment = rf"""\s*(-\s*|export |ENV |ARG |Environment=)?(name: )?["']?{re.escape(occurrence.name)}\b"""
    return bool(re.match(assignment, occurrence.text))


def _module_of(package: str, paths: str) -> str:
    if re.search(paths, ".py"):
        return _PYTHON_MODULES.get(package.lower(), package.lower().removeprefix("python-").replace("-", "_"))
    return package.replace("-", "_") if re.search(paths, ".rs") else package


def _package_uses(
    contract: Contract, module: str, paths: str, pattern: str, search: NameSearch
) -> Iterator[Occurrence]:
    if search.is_related:
        return
    snapshot = search.index.head.snapshot
    is_python = bool(re.search(paths, ".py"))
    folder = dirname(contract.path).removesuffix("requirements").rstrip("/")
    if contract.path not in snapshot.paths or (is_python and module in sys.stdlib_module_names):
        return
    # It may still be installed: by a manifest around the file, or as an indirect requirement of a Go module.
    declaration = re.compile(rf"""(^|["'\s]){re.escape(contract.name)}(["'\s=<>~\[]|$)""", re.IGNORECASE | re.MULTILINE)
    manifests = snapshot.texts_named(basename(contract.path))
    declaring = [dirname(path) for path, text in manifests.items() if declaration.search(text)]
    for occurrence in search.matches(module, pattern):
        path = occurrence.path
        is_in_scope = re.search(paths, path) and _is_below(path, folder)
        if not is_in_scope or any(_is_below(path, other) for other in declaring):
            continue
        file = snapshot.files.get(path)
        is_own_module = file and file.layout.module(module, path) is not None
        is_imported = file and any(module in each.specifier for each in file.facts.imports)
        if not is_own_module and (is_imported or path.endswith(".rb")):
            yield occurrence


def _is_below(path: str, folder: str) -> bool:
    return not folder or path.startswith(f"{folder}/")
