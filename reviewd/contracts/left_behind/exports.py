"""Decides whether a module, or a name in one, is certainly missing from a commit."""

import re
from posixpath import basename, splitext

from reviewd.changemap.facts import EXPORTS, Expr
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Module
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.left_behind.generated import GeneratedFiles
from reviewd.records.diff import Side

_UNLISTED_EXPORTS = re.compile(
    r"__getattr__|globals\(\)|\bglobal |sys\.modules|\bexports\b|export =|declare |\w!\s*[({]"
)
_SCRIPT_SUFFIX = re.compile(r"(\.[cm]?[jt]sx?|\.vue|\.svelte)?")


def offered_names(file: SourceFile) -> set[str]:
    members = file.facts.members
    return set(members.get(EXPORTS, members.get("", {})))


def files_of(module: Module, name: str) -> list[SourceFile]:
    """Returns the files of a module that may declare a name."""
    paths = module.snapshot.layout(module.language).sources(module.path, name)
    files = (module.snapshot.files.get(path) for path in paths)
    return [file for file in files if file and file.language is module.language]


def lacks_name(index: ContractIndex, module: Module, name: str, seen: frozenset[str] = frozenset()) -> bool:
    """Whether every file of a module at the head is understood, and none offers the name."""
    files = files_of(module, name)
    if not files or name.startswith("__") or name in ("default", "self"):
        return False
    if any(basename(path).partition(".")[0] == name for path in module.snapshot.folders.get(module.path, ())):
        return False  # A compiled extension, say.
    for file in files:
        text = index.head.source(file.path).text
        if name in offered_names(file) or _UNLISTED_EXPORTS.search(text) or _may_bind(file, text, name):
            return False
        if index.computed(GeneratedFiles, Side.NEW).may_include(file.path):
            return False
        for wildcard in _wildcards(file):
            inner = index.code.linker.resolver.evaluate(file, wildcard)
            if not isinstance(inner, Module):
                return False
            if inner.path not in seen and not lacks_name(index, inner, name, seen | {module.path}):
                return False
    return True


def is_own_module(importer: SourceFile, specifier: str, *, existed: bool) -> bool:
    """Whether a module that was not found is meant to be in this repository, and not in a package."""
    match importer.suffix:
        case ".java" | ".rs":
            return existed and ("." in specifier or "::" in specifier)
        case ".go":
            return _is_own_go_package(importer, specifier)
        case ".py" | ".pyi":
            return specifier.startswith(".") or _is_in_own_python_package(importer, specifier)
    return _is_own_script(importer, specifier, existed=existed)


def _is_own_go_package(importer: SourceFile, specifier: str) -> bool:
    manifests = "\n".join(importer.snapshot.texts_named("go.mod").values())
    own = re.findall(r"(?m)^module\s+(\S+)", manifests)
    required = re.findall(r"(?m)^(?:require)?\s+(\S+) v\d", manifests)
    is_in_own, is_in_required = (
        any(f"{specifier}/".startswith(f"{module}/") for module in modules) for modules in (own, required)
    )
    return is_in_own and not is_in_required


def _is_in_own_python_package(importer: SourceFile, specifier: str) -> bool:
    """A folder without `__init__.py` may only share its name with an installed package."""
    top, dot, _ = specifier.partition(".")
    folder = importer.layout.module(top, importer.path) if dot else None
    return f"{folder}/__init__.py" in importer.snapshot.paths and not _is_python_requirement(importer.snapshot, top)


def _is_python_requirement(snapshot: Snapshot, name: str) -> bool:
    requirement = re.compile(rf"""^\s*["']?{re.escape(name)}[\[=><~]=?\w""", re.MULTILINE)
    return any(requirement.search(snapshot.text(path)) for path in ("pyproject.toml", "requirements.txt"))


def _is_own_script(importer: SourceFile, specifier: str, *, existed: bool) -> bool:
    is_relative = specifier.startswith(("./", "../"))
    if existed:
        package = re.sub(r"^((@[^/]+/)?[^/]*).*", r"\1", specifier)
        manifests = importer.snapshot.texts_named("package.json").values()
        return is_relative or not any(f'"{package}":' in text for text in manifests)
    # An alias counts if another import in the file shows that it is understood.
    alike = (each.specifier for each in importer.facts.imports if each.specifier[:2] == specifier[:2])
    is_aliased = specifier.startswith(("@/", "~/")) and any(
        importer.layout.module(each, importer.path) for each in alike
    )
    return (is_relative or is_aliased) and bool(_SCRIPT_SUFFIX.fullmatch(splitext(specifier)[1]))


def _wildcards(file: SourceFile) -> list[Expr]:
    """Returns the modules whose every name a file passes on."""
    if file.language.folder_modules:
        return []
    return file.facts.bases.get(EXPORTS if EXPORTS in file.facts.members else "", [])


def _may_bind(file: SourceFile, text: str, name: str) -> bool:
    """Whether a module's text may offer the name in a way that its reader does not record."""
    word = rf"(?<![\w$]){re.escape(name)}(?![\w$])"
    if file.facts.broken:
        return bool(re.search(word, text))
    if EXPORTS in file.facts.members:
        return bool(re.search(rf"\bexport\b[^=(;]*{word}", text))
    at_top_level = rf"^(?![\s#/]).*{word}"
    declared = rf"\b(as|import|type|fn) .*{word}|^\s*{word}\s*([:=,]|$)|^\t{word}"
    return bool(re.search(f"{at_top_level}|{declared}", text, re.MULTILINE))
