"""NuGet: project files, Directory.Packages.props and other shared MSBuild files, and packages.config."""

import re
from collections.abc import Iterator

from reviewd.contracts.files import FileReader
from reviewd.contracts.packages.manifests import (
    ManifestFact,
    PackageEntry,
    PackageRole,
    VersionVariable,
    line_naming,
    parse_xml,
)
from reviewd.contracts.syntax import SourceText

_ITEMS = ("PackageReference", "GlobalPackageReference", "PackageVersion", "package")


def _read(source: SourceText) -> Iterator[ManifestFact]:
    project = parse_xml(source)
    for each in project.findall(".//PropertyGroup/*"):
        yield VersionVariable(each.tag, _uniform(each.text or ""), source.path, line_naming(source, each.tag))
    for item in (element for element in project.iter() if element.tag in _ITEMS):
        values = {child.tag.lower(): child.text or "" for child in item}
        values |= {key.lower(): value for key, value in item.attrib.items()}
        version = _uniform(values.get("versionoverride") or values.get("version", ""))
        is_central = item.tag == "PackageVersion" or "update" in values
        name = values.get("include") or values.get("update") or values.get("id")
        if name and (version or not is_central):
            role = PackageRole.CENTRAL if is_central else PackageRole.DIRECT
            yield PackageEntry(name, version, source.path, line_naming(source, name), role)


def _uniform(version: str) -> str:
    return re.sub(r"\$\(([\w.-]+)\)", r"${\1}", version.strip())


MANIFESTS = FileReader(
    "nuget packages", r"\.(?:[cf]sproj|vbproj|props|targets)$|(?:^|/)packages\.config$", _read, rb"<"
)
