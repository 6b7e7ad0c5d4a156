"""Follows values across the files of one commit, to the text or the place that they stand for."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from posixpath import basename, dirname, join
from typing import NamedTuple, TypeVar

from reviewd.changemap.language import Layout, parents
from reviewd.changemap.languages import language_of
from reviewd.changemap.paths import nearness
from reviewd.contracts.files import CommitFiles, FileReader
from reviewd.contracts.routes.facts import Fact, Invocation
from reviewd.contracts.routes.values import (
    INHERITED,
    RETURNED,
    Binding,
    CallValue,
    Choice,
    Concat,
    FileNamed,
    FirstOf,
    ImportedModule,
    Member,
    Parameter,
    Shared,
    SourceSite,
    Value,
)

Result = TypeVar("Result")

GAP = "\0"
"""Stands in a text for a piece that is known only at run time."""

MAX_ALTERNATIVES = 200
"""How many combinations of loop items, branches and callers are tried for one fact."""
_MAX_DEPTH = 40
_MAX_STEPS = 2000


@dataclass(frozen=True)
class Place:
    """A module, or something that is written in a file: a router, a function, a class."""

    path: str
    key: str = ""
    site: SourceSite | None = field(default=None, compare=False)
    """Set for what is written out, as opposed to a module, a call's result or an unknown field."""
    call_line: int = field(default=0, compare=False)
    inner: "Place | None" = field(default=None, compare=False)
    """For a call: what the function returns. Two calls of one factory are different routers with one `inner`."""

    def layers(self) -> list["Place"]:
        return [self, *self.inner.layers()] if self.inner else [self]


class External(NamedTuple):
    """Something from outside the repository, by its last name."""

    name: str


Resolved = str | Place | External | None


class _Frame(NamedTuple):
    """A call that is being followed. Its arguments belong to `path`, and to the calls around that."""

    call: CallValue
    path: str
    outer: Mapping[Place, "_Frame"]


class _Undecided(Exception):
    """A value has several alternatives, and none has been chosen yet."""

    def __init__(self, place: Place, count: int) -> None:
        self.place = place
        self.count = count


class ValueResolver:
    """Resolves the values of one language. `facts` are those that its frameworks found, by path."""

    def __init__(self, commit: CommitFiles, bindings: FileReader[Binding], facts: Mapping[str, Sequence[Fact]]) -> None:
        self.facts = facts
        self.paths = commit.snapshot.paths
        self._commit = commit
        self._reader = bindings
        self._bindings: dict[str, Mapping[tuple[str, str], list[Value]]] = {}
        self._layout: Layout | None = None
        self._chosen: Mapping[Place, int] | None = None
        self._takes_defaults = True
        self._depth = 0
        self._steps = 0
        self._callers: dict[Place, list[_Frame]] = defaultdict(list)
        for path, found in facts.items():
            for fact in found:
                if isinstance(fact, Invocation) and (function := self.place(path, fact.call.callee)):
                    self._callers[function.layers()[-1]].append(_Frame(fact.call, path, {}))

    def alternatives(self, compute: Callable[[], Result]) -> list[Result]:
        """Calls `compute` for each combination of the loop items, branches and callers that its values depend on."""
        results: list[Result] = []
        pending: list[Mapping[Place, int]] = [{}]
        while pending and len(results) < MAX_ALTERNATIVES:
            self._chosen = chosen = pending.pop()
            try:
                results.append(compute())
            except _Undecided as undecided:
                pending += [{**chosen, undecided.place: number} for number in reversed(range(undecided.count))]
            finally:
                self._chosen = None
        return results

    @property
    def choices(self) -> Mapping[Place, int]:
        """The combination for which `alternatives` is calling its function."""
        return self._chosen or {}

    def place_given(self, choices: Mapping[Place, int], path: str, value: Value) -> Place | None:
        """Returns a value's place in one combination. Of alternatives that it leaves open, the first is taken."""
        self._chosen = defaultdict(int, choices)
        try:
            return self.place(path, value)
        finally:
            self._chosen = None

    def resolve(self, path: str, value: Value) -> Resolved:
        """Returns what a value of the file at `path` stands for."""
        self._steps = 0
        return self._resolve(path, value, {})

    def place(self, path: str, value: Value) -> Place | None:
        found = self.resolve(path, value)
        return found if isinstance(found, Place) else None

    def text(self, path: str, value: Value) -> str:
        """Returns a value's text, with GAP for each unknown piece."""
        found = self.resolve(path, value)
        return found if isinstance(found, str) else GAP

    def text_without_defaults(self, path: str, value: Value) -> str:
        """Returns a value's text, with GAP also for each piece that applies only if no other is given."""
        self._takes_defaults = False
        try:
            return self.text(path, value)
        finally:
            self._takes_defaults = True

    def member(self, owner: Place, name: str) -> Resolved:
        """Returns a member of a class or of its bases, or None if the repository does not define it."""
        self._steps = 0
        return self._lookup(owner, name, {}, set())

    def lineage(self, start: Place) -> list[Place | External]:
        """Returns a class and all its bases, the nearest first."""
        found: list[Place | External] = [start]
        for ancestor in found:
            if isinstance(ancestor, Place):
                bases = [self.resolve(path, base) for path, base in self._bound(ancestor, INHERITED)]
                found += [base for base in bases if isinstance(base, Place | External) and base not in found]
        return found

    def _resolve(self, path: str, value: Value, frames: Mapping[Place, _Frame]) -> Resolved:
        if value is None or isinstance(value, str):
            return value
        # Names may be defined by each other, in a circle.
        self._steps += 1
        if self._depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return None
        self._depth += 1
        try:
            return self._follow(path, value, frames)
        finally:
            self._depth -= 1

    def _follow(self, path: str, value: Value, frames: Mapping[Place, _Frame]) -> Resolved:
        match value:
            case SourceSite():
                return Place(path, value.key, value)
            case ImportedModule() | FileNamed() | Shared():
                return self._locate(path, value)
            case Member(owner, name):
                return self._member(self._resolve(path, owner, frames), name, frames)
            case CallValue():
                return self._call(path, value, frames)
            case Parameter():
                return self._argument(path, value, frames)
            case Concat(parts, site):
                pieces = [self._resolve(path, part, frames) for part in parts]
                if any(isinstance(piece, str) for piece in pieces):
                    return "".join(piece if isinstance(piece, str) else GAP for piece in pieces)
                return self._resolve(path, site, frames)
            case Choice(options, site):
                return self._resolve(path, options[self._choose(Place(path, site.key), len(options))], frames)
            case FirstOf(options):
                found = _first_known(self._resolve(path, option, frames) for option in options)
                if isinstance(found, str) and not self._takes_defaults:
                    return self._resolve(path, options[0], frames)
                return found
        return None

    def _choose(self, place: Place, count: int) -> int:
        """Outside `alternatives`, the first is taken."""
        if self._chosen is None or count == 1:
            return 0
        try:
            return self._chosen[place]
        except KeyError:
            raise _Undecided(place, count) from None

    def _call(self, path: str, call: CallValue, frames: Mapping[Place, _Frame]) -> Resolved:
        callee = self._resolve(path, call.callee, frames)
        result = None
        if isinstance(callee, Place):
            result = self._lookup(callee, RETURNED, {**frames, callee: _Frame(call, path, frames)}, set())
        if isinstance(result, str):
            return result
        return Place(path, call.site.key, call_line=call.site.line, inner=result if isinstance(result, Place) else None)

    def _argument(self, path: str, parameter: Parameter, frames: Mapping[Place, _Frame]) -> Resolved:
        function = Place(path, parameter.function.key)
        frame = frames.get(function)
        if frame is None and (callers := self._callers.get(function)):
            frame = callers[self._choose(function, len(callers))]
        if frame:
            arguments = frame.call.arguments
            argument = arguments.get(parameter.position, arguments.get(parameter.name))
            if (found := self._resolve(frame.path, argument, frame.outer)) is not None:
                return found
        default = self._resolve(path, parameter.fallback, frames)
        return None if isinstance(default, str) and not self._takes_defaults else default

    def _member(self, owner: Resolved, name: str, frames: Mapping[Place, _Frame]) -> Resolved:
        if isinstance(owner, External):
            return External(name)
        if not isinstance(owner, Place):
            return None
        found = self._lookup(owner, name, frames, set())
        if not owner.key or isinstance(found, str | Place):
            return found
        # A field whose value is not evident is still the same field wherever it is named.
        field_place = None
        for layer in reversed(owner.layers()):
            field_place = Place(layer.path, f"{layer.key}.{name}", inner=field_place)
        return field_place

    def _lookup(self, owner: Place, name: str, frames: Mapping[Place, _Frame], seen: set[Place]) -> Resolved:
        """Returns a member of a place, of what the place's call returned, or of one of its bases."""
        owner = owner.layers()[-1]
        if owner in seen:
            return None
        seen.add(owner)
        values = (self._resolve(path, value, frames) for path, value in self._bound(owner, name))
        found = _first_known(values)
        if isinstance(found, str) and owner.key:
            # A function may return several texts, and each object of a type may have its own in a field.
            texts = list(dict.fromkeys([found, *(value for value in values if isinstance(value, str))]))
            return texts[self._choose(Place(owner.path, repr((owner.key, name, texts))), len(texts))]
        if found is not None or name == RETURNED:
            return found
        if not owner.key and self._layout and (submodule := self._layout.submodule(owner.path, name)):
            return Place(submodule)
        bases = (self._resolve(path, base, frames) for path, base in self._bound(owner, INHERITED))
        return _first_known(self._lookup(base, name, frames, seen) for base in bases if isinstance(base, Place))

    def _bound(self, owner: Place, name: str) -> list[tuple[str, Value]]:
        """Returns the values that are bound to a member, each with its file."""
        paths = self._files_of(owner, name)
        if unread := [path for path in paths if path not in self._bindings]:
            read = self._commit.read(self._reader, unread)
            for path in unread:
                self._bindings[path] = _by_name([*self.facts.get(path, ()), *read.get(path, ())])
        return [(path, value) for path in paths for value in self._bindings[path].get((owner.key, name), ())]

    def _files_of(self, owner: Place, name: str) -> Sequence[str]:
        language = language_of(owner.path)
        if self._layout and not owner.key and not language:
            return self._layout.sources(owner.path, name)
        if language and language.folder_modules and owner.key.isidentifier():
            # A Go type's methods may be in any file of its package.
            return self._commit.snapshot.folders[dirname(owner.path)]
        return [owner.path]

    def _locate(self, path: str, value: ImportedModule | FileNamed | Shared) -> Resolved:
        snapshot = self._commit.snapshot
        if isinstance(value, Shared):
            folders = parents(path)
            projects = (
                folder for folder in folders for name in value.manifests if join(folder, name) in snapshot.paths
            )
            return Place(next(projects, ""), f"shared {value.name}")
        if isinstance(value, FileNamed):
            namesakes = self._paths_by_name.get(basename(value.ending), ())
            fitting = [other for other in namesakes if f"/{other}".endswith(f"/{value.ending}")]
            return Place(max(fitting, key=lambda other: nearness(other, path))) if fitting else None
        language = language_of(path)
        self._layout = snapshot.layout(language) if language else None
        module = self._layout.module(value.specifier, path) if self._layout else None
        if module is None and path.endswith(".go"):
            module = self._package_in_gopath(value.specifier)
        return External(value.specifier) if module is None else Place(module)

    def _package_in_gopath(self, specifier: str) -> str | None:
        """Without a `go.mod`, the repository's import path is not stated. An import's end must then name a folder."""
        if self._has_go_module or specifier.startswith("net/"):
            return None
        segments = specifier.split("/")
        endings = ("/".join(segments[start:]) for start in range(1, len(segments)))
        return next((ending for ending in endings if ending in self._commit.snapshot.folders), None)

    @cached_property
    def _has_go_module(self) -> bool:
        return any(basename(path) == "go.mod" for path in self._commit.snapshot.paths)

    @cached_property
    def _paths_by_name(self) -> Mapping[str, list[str]]:
        paths = defaultdict(list)
        for path in self._reader.select(self._commit.snapshot.paths):
            paths[basename(path)].append(path)
        return paths


def _first_known(candidates: Iterator[Resolved]) -> Resolved:
    """Returns the first text, or place with a definition. Failing that, the first candidate that is anything."""
    vague: list[Place | External] = []
    for candidate in candidates:
        if isinstance(candidate, str) or (isinstance(candidate, Place) and _is_defined(candidate)):
            return candidate
        if candidate is not None:
            vague.append(candidate)
    return vague[0] if vague else None


def _is_defined(place: Place) -> bool:
    """Whether it is a module or is written out, as opposed to the result of an unknown call or an unknown field."""
    innermost = place.layers()[-1]
    return innermost.site is not None or not innermost.key


def _by_name(facts: Sequence[Fact]) -> Mapping[tuple[str, str], list[Value]]:
    values = defaultdict(list)
    for fact in facts:
        if isinstance(fact, Binding):
            values[fact.owner, fact.name].append(fact.value)
    return values
