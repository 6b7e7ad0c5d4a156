"""What a manifest declares, and the parsing that the ecosystems share."""

import re
import tomllib
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any
from xml.etree import ElementTree

from reviewd.contracts.syntax import SourceText, UnreadableFile


class PackageRole(Enum):
    DIRECT = auto()
    """A dependency of the manifest's project."""
    INDIRECT = auto()
    """The manifest marks it as one that only other packages need."""
    CENTRAL = auto()
    """An entry in a central list, which gives its version to the dependencies that state none."""
    LOCKED = auto()
    """The exact version that a lock file gives a dependency of the manifest beside it."""


@dataclass(frozen=True)
class PackageEntry:
    name: str
    version: str
    """As written. `${name}` stands for a `VersionVariable`. Empty if none is stated."""
    path: str
    line: int = field(compare=False)
    role: PackageRole = PackageRole.DIRECT
    catalog: str = ""
    """Which central list it is in, or takes its version from, where there can be several."""
    features: tuple[str, ...] = ()
    """The optional parts that it asks for: Cargo's features, or Python's extras."""


@dataclass(frozen=True)
class VersionVariable:
    name: str
    value: str
    path: str
    line: int = field(compare=False)


ManifestFact = PackageEntry | VersionVariable


def parse_toml(source: SourceText) -> dict[str, Any]:
    try:
        return tomllib.loads(source.text)
    except tomllib.TOMLDecodeError:
        raise UnreadableFile("it is not valid TOML") from None


def parse_xml(source: SourceText) -> ElementTree.Element:
    """Returns the root element, with the namespaces taken out of the tags."""
    try:
        root = ElementTree.fromstring(source.content.lstrip())
    except ElementTree.ParseError:
        raise UnreadableFile("it is not valid XML") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def line_naming(source: SourceText, name: str, section: str = "") -> int:
    """Returns the line that declares a name, after the first mention of `section`. The parsers keep no positions."""
    text = source.text
    start = max(text.find(section), 0)
    spelling = re.escape(name)
    as_key = rf"""(?m)^[ \t]*["']?{spelling}["']?(?:\.\w+)?\s*[=:]"""
    as_value = rf"""["'<>.]{spelling}(?![\w./-])"""
    for pattern in (as_key, as_value):
        if match := re.compile(pattern).search(text, start):
            return text.count("\n", 0, match.start()) + 1
    return 1


def table_at(document: Any, *keys: str) -> dict[str, Any]:
    """Returns the table under these keys, or an empty one."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document if isinstance(document, dict) else {}


def version_of(specification: Any) -> str:
    """Returns the version in a TOML dependency, which is a string, a table, or a list of tables."""
    if isinstance(specification, list):
        return " or ".join(map(version_of, specification))
    if isinstance(specification, dict):
        stated = (specification.get(key) for key in ("version", "tag", "rev", "branch", "git", "url"))
        return version_of(next(filter(None, stated), ""))
    return str(specification)
