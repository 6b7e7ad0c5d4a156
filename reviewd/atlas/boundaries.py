"""Checks imports against the boundaries of the system file."""

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reviewd.atlas.imports import FileImport, imports_of
from reviewd.atlas.system_file import Boundary
from reviewd.changemap import CodeIndex
from reviewd.changemap.components import Components
from reviewd.records.diff import Side
from reviewd.records.system import Crossing


@dataclass(frozen=True)
class BoundaryRule:
    """One forbidden direction. Each end has the name that the file gives, and the keys of its components."""

    source: str
    target: str
    because: str
    source_keys: frozenset[str]
    target_keys: frozenset[str]

    def forbids(self, source_key: str, target_key: str) -> bool:
        # One end may lie inside the other, as `web/admin` does in `web`. It may still import itself.
        inner_keys = min(self.source_keys, self.target_keys, key=len)
        stays_inside = source_key in inner_keys and target_key in inner_keys
        return source_key in self.source_keys and target_key in self.target_keys and not stays_inside


class Boundaries:
    """The boundaries of a system file, applied to one set of components."""

    def __init__(self, boundaries: Sequence[Boundary], components: Components) -> None:
        self._components = components
        names = dict.fromkeys(name for boundary in boundaries for name in (boundary.source, *boundary.never))
        keys = {name: self.find_keys(name) for name in names}
        self.problems = [self._describe_unknown(name) for name in names if not keys[name]]
        rules = [
            BoundaryRule(boundary.source, target, boundary.because, keys[boundary.source], keys[target])
            for boundary in boundaries
            for target in boundary.never
            if keys[boundary.source] and keys[target]
        ]
        self.rules = list({(rule.source, rule.target): rule for rule in rules}.values())

    def crossings(self, path: str, imports: Sequence[FileImport]) -> Iterator[Crossing]:
        """Yields the forbidden imports of one file: one for each line and rule."""
        components = self._components
        for rule in self.rules:
            forbidden = (found for found in imports if rule.forbids(components.of(path), components.of(found.target)))
            for line, imported in {found.line: found.target for found in forbidden}.items():
                yield Crossing(
                    source=rule.source,
                    target=rule.target,
                    because=rule.because,
                    source_component=components.name_of(path),
                    target_component=components.name_of(imported),
                    path=path,
                    line=line,
                    imported=imported,
                )

    def added_by(self, index: CodeIndex) -> list[Crossing]:
        """Returns the forbidden imports that a change adds. One that moves, or follows a moved file, is not new."""
        if not self.rules:
            return []
        added: list[Crossing] = []
        with index.locked():
            for diff in index.workspace.files:
                old_path = diff.path_on(Side.OLD)
                old_imports = imports_of(index.base, old_path)
                forbidden_lines = {crossing.line for crossing in self.crossings(old_path, old_imports)}
                known = {_path_at_head(index, old.target) for old in old_imports if old.line in forbidden_lines}
                new_imports = [new for new in imports_of(index.head, diff.path) if new.target not in known]
                added += self.crossings(diff.path, new_imports)
        return added

    def unchecked(self, paths: Sequence[str]) -> list[str]:
        """Returns those of some unparsed files to which a boundary applies."""
        return [path for path in paths if any(self._components.of(path) in rule.source_keys for rule in self.rules)]

    def find_keys(self, name: str) -> frozenset[str]:
        """Returns the component that has this name, or else all those in the folder that has this path."""
        components = self._components
        named = {key for key in components.files if components.name(key) == name}
        if any(map(components.is_named, named)):
            return frozenset(named)
        folders = {name.strip("/"), *filter(None, named)}
        prefixes = tuple(f"{folder}/" for folder in folders)
        return frozenset(named | {key for key in components.files if f"{components.path(key)}/".startswith(prefixes)})

    def _describe_unknown(self, name: str) -> str:
        close = difflib.get_close_matches(name.lower(), map(self._components.name, self._components.files), n=1)
        advice = f"Did you mean {close[0]}?" if close else "Give it patterns that match files, under [components]."
        return f"The boundaries of {name} were not checked: no component has that name. {advice}"


def _path_at_head(index: CodeIndex, path: str) -> str:
    diff = index.workspace.file(path)
    return diff.path if diff else path
