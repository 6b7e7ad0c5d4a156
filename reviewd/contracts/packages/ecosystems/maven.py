"""Maven: pom.xml, with its properties, its parent and its managed versions."""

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

_ROLES = {
    "parent": PackageRole.DIRECT,
    "dependencies/dependency": PackageRole.DIRECT,
    "profiles/profile/dependencies/dependency": PackageRole.DIRECT,
    "dependencyManagement/dependencies/dependency": PackageRole.CENTRAL,
}


def _read(source: SourceText) -> Iterator[ManifestFact]:
    project = parse_xml(source)
    for each in project.findall("properties/*"):
        yield VersionVariable(each.tag, (each.text or "").strip(), source.path, line_naming(source, each.tag))
    own_group = (project.findtext("groupId") or project.findtext("parent/groupId") or "").strip()
    for location, role in _ROLES.items():
        for element in project.findall(location):
            group, artifact, version = (
                element.findtext(tag, "").strip() for tag in ("groupId", "artifactId", "version")
            )
            # The project's own modules change version with every release.
            if group != own_group and not group.startswith("${project.") and not version.startswith("${project."):
                yield PackageEntry(f"{group}:{artifact}", version, source.path, line_naming(source, artifact), role)


MANIFESTS = FileReader("maven packages", r"(?:^|/)pom\.xml$", _read)
