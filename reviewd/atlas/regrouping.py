"""Names, merges and splits components, by editing the person's own system file."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from posixpath import commonpath, dirname

import tomlkit

from reviewd.atlas.building import system_at_tip
from reviewd.atlas.history import BranchHistory
from reviewd.atlas.seen import read_seen, update_seen
from reviewd.atlas.system_file import SystemSource, own_path
from reviewd.changemap.components import named_key
from reviewd.changemap.language import parents
from reviewd.changemap.languages import is_code
from reviewd.changemap.paths import is_test
from reviewd.errors import Cause, Misuse
from reviewd.git.tree import Tree
from reviewd.guidance.editing import GuidanceEditor

MAX_NAME_CHARS = 80


class Regrouping:
    """One edit. The first starts from a copy of the repository's file, since the person's own then wins."""

    def __init__(self, history: BranchHistory, editor: GuidanceEditor) -> None:
        if not history.state.tip:
            raise Misuse("The default branch has not been fetched yet.", fix="Open the atlas again in a moment.")
        self._history = history
        self._editor = editor
        tree = Tree(history.mirror, history.state.tip)
        self._system = system_at_tip(history, tree)
        self._components = self._system.components
        self._file = self._system.source.parse()  # A faulty file is repaired by hand, and never overwritten.
        self._document = tomlkit.parse(self._system.source.text)
        self._sizes = Counter(folder for path in tree.entries for folder in parents(path))

    def rename(self, name: str, new_name: str) -> None:
        key = self._key_of(name)
        new_name = " ".join(new_name.split())
        if not 0 < len(new_name) <= MAX_NAME_CHARS:
            raise Misuse(f"A component's name has 1 to {MAX_NAME_CHARS} characters.")
        if new_name != name and new_name in map(self._components.name, self._components.files):
            raise Misuse(f"There is a component {new_name} already.", fix="Choose another name, or merge the two.")
        self._replace(name, {new_name: self._patterns_of(key)})
        self._save(f"Name the component {name} {new_name}")
        self._carry_mark(key, [new_name])

    def merge(self, name: str, into: str) -> None:
        key, other_key = self._key_of(name), self._key_of(into)
        if key == other_key:
            raise Misuse("A component cannot be merged into itself.")
        self._replace(name, {into: [*self._patterns_of(other_key), *self._cover(self._components.files[key])]})
        self._save(f"Merge the component {name} into {into}")
        # The mark of one half says nothing about the other.
        update_seen(self._history.home, self._history.repo, lambda seen: seen.with_marks({named_key(into): None}))

    def split(self, name: str) -> list[str]:
        """Makes a component of each subfolder, and returns their names. Files outside those keep the old name."""
        key = self._key_of(name)
        paths = self._components.files[key]
        source = [path for path in paths if is_code(path) and not is_test(path)] or paths
        top = commonpath([dirname(path) for path in source])
        prefix = f"{top}/" if top else ""
        parts = defaultdict(list)
        for path in paths:
            subfolder, slash, _ = path.removeprefix(prefix).partition("/")
            parts[f"{name}/{subfolder}" if slash and path.startswith(prefix) else name].append(path)
        if len(parts) < 2:
            raise Misuse(f"{name} has no subfolders to split it by.", fix="Give patterns in the system file instead.")
        if taken := (parts.keys() - {name}) & set(map(self._components.name, self._components.files)):
            raise Misuse(f"There is a component {min(taken)} already.", fix="Rename it first.")
        patterns = {part: self._cover(part_paths) for part, part_paths in parts.items()}
        if name in parts:
            # The parts' patterns are longer, and win. These also hold the files and folders that come later.
            patterns[name] = self._cover(paths)
        self._replace(name, patterns)
        self._save(f"Split the component {name}")
        self._carry_mark(key, parts)
        return sorted(parts)

    def _key_of(self, name: str) -> str:
        key = self._components.key_named(name)
        if key is None:
            raise Misuse(f"There is no component {name} on the default branch.", cause=Cause.NOT_FOUND)
        return key

    def _patterns_of(self, key: str) -> list[str]:
        return self._file.components.get(self._components.name(key)) or self._cover(self._components.files[key])

    def _cover(self, paths: Collection[str]) -> list[str]:
        """Returns the fewest patterns of folders and files that match exactly these files."""
        inside = Counter(folder for path in paths for folder in parents(path))
        patterns = set()
        for path in paths:
            whole_folders = [folder for folder in parents(path) if folder and inside[folder] == self._sizes[folder]]
            literal = f"{whole_folders[-1]}/" if whole_folders else path
            patterns.add("/" + re.sub(r"([\[\]*?])", r"\\\1", literal))
        return sorted(patterns)

    def _replace(self, name: str, successors: Mapping[str, Sequence[str]]) -> None:
        """Puts some components in the place of one, in the boundaries too."""
        table = self._document.setdefault("components", tomlkit.table())
        if name in table and name not in successors:
            del table[name]
        table.update(successors)
        # A boundary may name a folder by its component, and then applies to the other components in that folder too.
        others = map(self._components.name, self._system.boundaries.find_keys(name))
        names = [*successors, *sorted(set(others) - {name, *successors})]
        for boundary, stored in zip(self._file.boundaries, list(self._document.get("boundaries", [])), strict=True):
            if name in boundary.never:
                kept = [target for target in boundary.never if target != name and target not in names]
                stored["never"] = kept + names
            if boundary.source == name:
                stored["from"] = names[0]
                for other in names[1:]:
                    self._document["boundaries"].append({**stored.unwrap(), "from": other})

    def _save(self, reason: str) -> None:
        text = tomlkit.dumps(self._document)
        SystemSource("The edited system file", text.encode()).parse()
        self._editor.save_file(own_path(self._history.home, self._history.repo), text, reason)

    def _carry_mark(self, key: str, names: Collection[str]) -> None:
        home, repo = self._history.home, self._history.repo
        mark = read_seen(home, repo).caught_up.get(key)
        marks = dict.fromkeys(map(named_key, names), mark)
        update_seen(home, repo, lambda seen: seen.with_marks(marks))
