"""Gradle: build scripts in Groovy or Kotlin, gradle.properties, and version catalogs."""

import re
from collections.abc import Iterator

from reviewd.contracts.files import FileReader
from reviewd.contracts.packages.manifests import (
    ManifestFact,
    PackageEntry,
    VersionVariable,
    line_naming,
    parse_toml,
    table_at,
)
from reviewd.contracts.syntax import SourceText

_COMMENT_OR_STRING = re.compile(r"""(?P<comment>//[^\n]*|/\*.*?\*/)|"[^"\n]*"|'[^'\n]*'""", re.DOTALL)
_CONFIGURATION = re.compile(
    r"\b(?:\w*(?:[iI]mplementation|[cC]ompile|[cC]ompileOnly|[rR]untime|[rR]untimeOnly|Api|[aA]nnotationProcessor)"
    r"|api|kapt\w*|ksp\w*|classpath|developmentOnly|mavenBom|dependency|coreLibraryDesugaring)\b[\"']?[\s(]+(?P<rest>.*)"
)
_COORDINATES = re.compile(r"""["']([\w.-]+):([\w.-]+)(?::((?:\$\{[^}]*\}|[^"':@])+))?[^"']*["']""")
_NAMED_PART = re.compile(r"""\b(group|name|version)\s*[:=]\s*(?:["']([^"']*)["']|([\w.]+))""")
_ASSIGNMENT = re.compile(r"""(\w+)(?:["']\]\s*=|["']\s*,|\s*[=:]|\s+by\s+extra\()\s*["'](\d[^"']*)["']""")
_PROPERTY = re.compile(r"\s*([\w.-]+)\s*[=:]\s*(\S+)")
_CATALOG_REFERENCE = re.compile(r"\$\{\w+\.versions\.([\w.]+)\.get\(\)\}")
_REFERENCE = re.compile(r"""\$\{[^}]*?(\w+)["')\]]*\}|\$(?:\w+\.)*(\w+)""")


def _read(source: SourceText) -> Iterator[ManifestFact]:
    if source.path.endswith(".toml"):
        yield from _read_catalog(source)
        return
    text = _COMMENT_OR_STRING.sub(
        lambda match: "\n" * match[0].count("\n") if match["comment"] else match[0], source.text
    )
    is_continued = False
    for number, line in enumerate(text.split("\n"), 1):
        declaration = _CONFIGURATION.search(line)
        if declaration or is_continued:
            yield from _dependencies(declaration["rest"] if declaration else line, source.path, number)
            is_continued = line.rstrip().endswith((",", "("))
        elif variable := _PROPERTY.match(line) if source.path.endswith(".properties") else _ASSIGNMENT.search(line):
            yield VersionVariable(variable[1], variable[2], source.path, number)


def _dependencies(text: str, path: str, line: int) -> Iterator[PackageEntry]:
    parts = {key: quoted or f"${variable}" for key, quoted, variable in _NAMED_PART.findall(text)}
    named = [(parts["group"], parts["name"], parts.get("version", ""))] if {"group", "name"} <= parts.keys() else []
    for group, name, version in _COORDINATES.findall(text) or named:
        version = _CATALOG_REFERENCE.sub(lambda reference: f"${{{_catalog_name(reference[1])}}}", version)
        version = _REFERENCE.sub(
            lambda reference: f"${{{reference[1] or reference[2]}}}", version.replace(".get()", "")
        )
        yield PackageEntry(f"{group}:{name}", version, path, line)


def _catalog_name(name: str) -> str:
    """Returns one spelling for a catalog's `sqlite-jdbc`, which scripts call `libs.versions.sqlite.jdbc`."""
    return re.sub(r"[-.]", "_", name)


def _read_catalog(source: SourceText) -> Iterator[ManifestFact]:
    document = parse_toml(source)
    for name, version in table_at(document, "versions").items():
        line = line_naming(source, name, "[versions]")
        yield VersionVariable(_catalog_name(name), _catalog_version(version), source.path, line)
    for alias, library in table_at(document, "libraries").items():
        if isinstance(library, str):
            group, name, version = [*library.split(":"), ""][:3]
            module = f"{group}:{name}"
        else:
            module = library.get("module") or f"{library.get('group')}:{library.get('name')}"
            version = _catalog_version(library.get("version", ""))
        yield PackageEntry(module, version, source.path, line_naming(source, alias, "[libraries]"))


def _catalog_version(version: str | dict[str, str]) -> str:
    if isinstance(version, str):
        return version
    if "ref" in version:
        return f"${{{_catalog_name(version['ref'])}}}"
    return version.get("strictly") or version.get("require") or version.get("prefer", "")


MANIFESTS = FileReader("gradle packages", r"\.gradle(?:\.kts)?$|(?:^|/)gradle\.properties$|\.versions\.toml$", _read)
