"""Follows an expression through imports, members, bases and types to what it means."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from reviewd.changemap.facts import (
    CALLED,
    EXPORTS,
    INSTANCE,
    ITEM,
    MANY,
    MODULE,
    RECEIVER,
    SHAPE,
    SUPER,
    SYMBOL,
    WITHIN,
    Expr,
    is_name,
)
from reviewd.changemap.paths import nearness
from reviewd.changemap.snapshot import Snapshot, SourceFile
from reviewd.changemap.values import Builtin, Definition, Instance, Module, Shape, Value, Wrapper
from reviewd.records.changemap import NodeKind

T = TypeVar("T")

_MAX_DEPTH = 40
_MAX_EXTENDING_FILES = 25


class Resolver:
    """Resolves expressions. Its answer is None wherever the source does not make one evident."""

    def __init__(self, upstream: Snapshot | None = None) -> None:
        """Imports that lead out of a repository are tried in `upstream`."""
        self._upstream = upstream
        self._answers: dict[Hashable, Any] = {}
        self._depth = 0

    def evaluate(self, file: SourceFile, expr: Expr) -> Value | None:
        """Returns what the last step arrives at. A variable is returned as itself: see `dereference`."""
        values = self.trace(file, expr)
        return values[-1] if expr and len(values) == len(expr) else None

    def trace(self, file: SourceFile, expr: Expr) -> Sequence[Value]:
        """Returns what each step arrives at, as far as the steps can be followed."""
        return self._memoized((file, expr), lambda: list(self._trace(file, expr)), ())

    def dereference(self, value: Value | None) -> Value | None:
        """Returns what a variable or a getter holds, or what an alias stands for."""
        if not isinstance(value, Definition):
            return value
        symbol = value.symbol
        if symbol.getter or symbol.kind is NodeKind.VALUE or (symbol.kind is NodeKind.TYPE and symbol.type):
            return self._memoized(("held", value), lambda: self._held_by(value), None)
        return value

    def member(self, owner: Value | None, name: str, call: str = "") -> Value | None:
        """Returns a member of a value. `call` is the CALLED step that follows, if any: it chooses among overloads."""
        if isinstance(owner, Module):
            return self._memoized((owner, name, call), lambda: self._exported(owner, name, call), None)
        if isinstance(owner, Shape):
            return self._memoized((owner, name, call), lambda: self._in_shape(owner, name, call), None)
        if isinstance(owner, Instance):
            found = self._inherited(owner.type, name, call, skip_own=owner.inherited)
            return None if _is_on_class(found) is True else found
        if isinstance(owner, Definition):
            found = self._inherited(owner, name, call)
            return None if _is_on_class(found) is False and name not in owner.file.language.constructors else found
        if isinstance(owner, Wrapper) and (name == ITEM or name.isdigit()):
            return owner.item
        return None

    def lineage(self, type_: Definition) -> Sequence[Definition]:
        """Returns a type and its ancestors, in the order in which members are sought."""
        return self._memoized(("lineage", type_), lambda: self._lineage(type_), (type_,))

    def owner(self, member: Definition) -> Definition | None:
        """Returns the type that a method belongs to."""
        return self._type_named(member.file, member.symbol.owner)

    def constructors(self, type_: Definition) -> Sequence[Definition]:
        members = (self.member(type_, name, CALLED) for name in type_.file.language.constructors)
        return [member for member in members if isinstance(member, Definition)]

    def has_unknown_base(self, type_: Definition) -> bool:
        """Whether a type or one of its ancestors inherits from something outside the repository."""
        for ancestor in self.lineage(type_):
            bases = ancestor.file.facts.bases.get(ancestor.symbol.name, ())
            if any(self.evaluate(ancestor.file, base) is None for base in bases):
                return True
        return False

    def _memoized(self, key: Hashable, work: Callable[[], T], circular: T) -> T:
        """Returns the remembered result of `work`, or `circular` if the question depends on itself."""
        if key not in self._answers:
            if self._depth > _MAX_DEPTH:
                return circular
            self._answers[key] = circular
            self._depth += 1
            try:
                self._answers[key] = work()
            except BaseException:
                del self._answers[key]
                raise
            finally:
                self._depth -= 1
        answer: T = self._answers[key]
        return answer

    def _held_by(self, variable: Definition) -> Value | None:
        return self.dereference(self.evaluate(variable.file, variable.symbol.type))

    # Steps

    def _trace(self, file: SourceFile, expr: Expr) -> Iterator[Value]:
        value: Value | None = None
        receiver: Value | None = None
        for position, step in enumerate(expr):
            following = expr[position + 1] if position + 1 < len(expr) else ""
            call = following if following.startswith(CALLED) else ""
            if position == 0:
                value = self._root(file, step, call)
            elif position == 1 and expr[0].startswith(WITHIN):
                value = self._within(file, expr[0][1:], step, call)
            elif is_name(step):
                receiver = self.dereference(value)
                value = self.member(receiver, step, call) or self._wrapper_method(file, receiver, step)
            else:
                subject = _as_type(value) if step == INSTANCE else value
                value = self._step(self.dereference(subject), step, receiver)
            if value is None:
                return
            yield value

    def _root(self, file: SourceFile, root: str, call: str) -> Value | None:
        if root.startswith(SYMBOL):
            return Definition(file, int(root[1:]))
        if root.startswith(SHAPE):
            return Shape(file, root[1:])
        if root.startswith(MODULE):
            return self._module(file, root[1:])
        if root.startswith(WITHIN):
            return Module(file.snapshot, file.language, file.path)
        return self._top_level_name(file, root, call)

    def _step(self, value: Value | None, step: str, receiver: Value | None) -> Value | None:
        if step.startswith(CALLED):
            return self._result(value, receiver)
        if step == MANY:
            return Wrapper(value) if value else None
        if step == ITEM:
            return self.member(value, ITEM)
        if step == SUPER:
            return Instance(value.type, inherited=True) if isinstance(value, Instance) else None
        if step == INSTANCE and isinstance(value, Definition):
            return Instance(value) if value.symbol.kind is NodeKind.TYPE else None
        return value if isinstance(value, Wrapper | Shape | Instance) else None

    def _result(self, callee: Value | None, receiver: Value | None) -> Value | None:
        """Returns what a call gives."""
        if isinstance(callee, Builtin):
            return callee.result
        if isinstance(callee, Instance):
            receiver = callee
            callee = self.member(callee, callee.type.file.language.call_member or "", CALLED)
        if isinstance(callee, Shape):
            return self.dereference(self.member(callee, CALLED))
        if not isinstance(callee, Definition):
            return None
        if callee.symbol.kind is NodeKind.TYPE:
            return Instance(callee)
        if callee.symbol.type == (RECEIVER,):
            type_ = receiver.type if isinstance(receiver, Instance) else receiver
            return Instance(type_) if isinstance(type_, Definition) else None
        return self.dereference(self.evaluate(callee.file, callee.symbol.type))

    def _wrapper_method(self, file: SourceFile, wrapper: Value | None, name: str) -> Value | None:
        """Returns a built-in method of a container. A shape counts as one if all its bases hold the same items."""
        gives_item = name in file.language.item_methods
        if not isinstance(wrapper, Wrapper | Shape) or not (gives_item or name in file.language.wrapper_methods):
            return None
        item = self.member(wrapper, ITEM)
        return Builtin(item if gives_item else Wrapper(item)) if item else None

    # Names in modules

    def _module(self, file: SourceFile, specifier: str) -> Module | None:
        if (path := file.layout.module(specifier, file.path)) is not None:
            return Module(file.snapshot, file.language, path)
        if self._upstream and file.snapshot is not self._upstream and not specifier.startswith("."):
            path = self._upstream.layout(file.language).module(specifier, "")
            return None if path is None else Module(self._upstream, file.language, path)
        return None

    def _exported(self, module: Module, name: str, call: str) -> Value | None:
        """Returns what a module exports under a name."""
        layout = module.snapshot.layout(module.language)
        files = [file for path in layout.sources(module.path, name) if (file := module.snapshot.files.get(path))]
        if len(files) > 1:
            files = [file for file in files if file.language is module.language]
            module.snapshot.load_skims(files)
            files = [file for file in files if file.may_declare(name)]
        for file in files:
            if EXPORTS in file.facts.members:
                return self.member(Shape(file, EXPORTS), name, call)
            if found := self._choose(file, file.facts.members.get("", {}).get(name, ()), call):
                return found
        if not call and (path := layout.submodule(module.path, name)) is not None:
            return module._replace(path=path)
        if module.language.folder_modules or len(files) != 1:
            return None
        return self._top_level_name(files[0], name, call)

    def _top_level_name(self, file: SourceFile, name: str, call: str) -> Value | None:
        """Returns what a name means at the top of a file: its own binding, or else one from a wildcard."""
        if (meanings := file.facts.members.get("", {}).get(name)) is not None:
            return self._choose(file, meanings, call)
        for expr in file.facts.bases.get("", ()):
            source = self.dereference(self.evaluate(file, expr)) if expr[0] != name else None
            if _may_export(source, name) and (found := self.member(source, name, call)):
                return found
        return None

    def _within(self, file: SourceFile, type_name: str, name: str, call: str) -> Value | None:
        """Returns what a bare name means inside a type: a member of it, of a type around it, or of the file."""
        while type_name:
            if found := self.member(self._type_named(file, type_name), name, call):
                return found
            type_name = type_name.rpartition(".")[0]
        return self._top_level_name(file, name, call)

    def _choose(self, file: SourceFile, meanings: Sequence[Expr], call: str) -> Value | None:
        """Picks one meaning of a name: a function that takes the arguments if it is called, else a non-function."""
        values = [value for expr in meanings if (value := self.evaluate(file, expr))]
        fitting = [value for value in values if _accepts(value, call)]
        return min(fitting, key=lambda value: (_is_function(value) != bool(call), _is_setter(value)), default=None)

    # Names in types

    def _in_shape(self, shape: Shape, name: str, call: str) -> Value | None:
        file, key = shape
        if (meanings := file.facts.members.get(key, {}).get(name)) is not None:
            return self._choose(file, meanings, call)
        bases = (self.dereference(self.evaluate(file, expr)) for expr in file.facts.bases.get(key, ()))
        found = {self.member(base, name, call) for base in bases if _may_export(base, name)} - {None}
        return found.pop() if len(found) == 1 else None

    def _inherited(self, type_: Definition, name: str, call: str, *, skip_own: bool = False) -> Value | None:
        """Returns a member of a type. A field of unknown value takes a base's type, but hides a base's symbol."""
        hidden = False
        for ancestor in self._ancestors(type_, skip_own=skip_own):
            for file, key in self._member_lists(ancestor, name):
                meanings = file.facts.members.get(key, {}).get(name)
                if meanings and (found := self._choose(file, meanings, call)):
                    return None if hidden and isinstance(found, Definition) else found
                hidden |= meanings is not None and not any(expr[0].startswith(SYMBOL) for expr in meanings)
        return None

    def _ancestors(self, type_: Definition, *, skip_own: bool) -> Iterator[Definition]:
        """Yields the lineage. The bases are resolved only if the caller goes on past the type itself."""
        if not skip_own:
            yield type_
        yield from self.lineage(type_)[1:]

    def _lineage(self, type_: Definition) -> Sequence[Definition]:
        """Orders depth first, with a shared ancestor at its last place: Python's order in all but contrived cases."""
        if type_.file.language.shallowest_first:
            order = [type_]
            for ancestor in order:
                order += [base for base in self.bases(ancestor) if base not in order]
            return order
        order = [ancestor for base in self.bases(type_) for ancestor in self.lineage(base) if ancestor != type_]
        return [type_, *reversed(dict.fromkeys(reversed(order)))]

    def bases(self, type_: Definition) -> Iterator[Definition]:
        """Yields the direct bases of a type that are in the repository."""
        for file, key in self._member_lists(type_):
            for expr in file.facts.bases.get(key, ()):
                base = self.dereference(_as_type(self.evaluate(file, expr)))
                if isinstance(base, Definition) and base.symbol.kind is NodeKind.TYPE:
                    yield base

    def _member_lists(self, type_: Definition, member: str = "") -> Iterator[tuple[SourceFile, str]]:
        """Yields the file and key of each list of a type's members: its declaration, then the blocks extending it."""
        yield type_.file, type_.symbol.name
        files: Sequence[SourceFile] = self._memoized(("extending", type_), lambda: _extending_files(type_), ())
        for file in islice((file for file in files if not member or file.mentions(member)), _MAX_EXTENDING_FILES):
            for key, target in file.facts.extensions.items():
                if key.endswith(type_.symbol.bare) and self.dereference(self.evaluate(file, target)) == type_:
                    yield file, key

    def _type_named(self, file: SourceFile, name: str) -> Definition | None:
        if name in file.facts.extensions:
            found = self.dereference(self.evaluate(file, file.facts.extensions[name]))
            return found if isinstance(found, Definition) else None
        number = file.types.get(name)
        return None if number is None else Definition(file, number)


def _extending_files(type_: Definition) -> list[SourceFile]:
    """Returns the files that may add members to a type, nearest first."""
    home = type_.file
    if not home.layout.may_extend(home.path, home.path):
        return []
    files = home.snapshot.files_mentioning(home.language, type_.symbol.bare)
    allowed = [file for file in files if home.layout.may_extend(home.path, file.path)]
    return sorted(allowed, key=lambda file: (file is not home, file.test, -nearness(file.path, home.path)))


def _may_export(value: Value | None, name: str) -> bool:
    """Whether a module may export a name. It saves parsing every file behind a barrel or a wildcard."""
    file = value.snapshot.files.get(value.path) if isinstance(value, Module) else None
    if file is None or file.test or file.mentions(name):
        return True
    return any("*" in imported.names for imported in file.skim.imports)


def _as_type(value: Value | None) -> Value | None:
    """Returns the type that shares its name with a value, if there is one, and else the value."""
    if not isinstance(value, Definition) or value.symbol.kind is NodeKind.TYPE:
        return value
    return Definition(value.file, value.file.types.get(value.symbol.name, value.number))


def _is_function(value: Value) -> bool:
    return isinstance(value, Definition) and value.symbol.kind is NodeKind.FUNCTION and not value.symbol.getter


def _is_on_class(value: Value | None) -> bool | None:
    return value.symbol.on_class if isinstance(value, Definition) else None


def _is_setter(value: Value) -> bool:
    """Whether it is a setter, which returns nothing and may be declared before its getter."""
    return isinstance(value, Definition) and value.symbol.getter and not value.symbol.type


def _accepts(value: Value, call: str) -> bool:
    """Whether a function takes the number of arguments that a CALLED step gives."""
    arity = value.symbol.arity if isinstance(value, Definition) else None
    return not arity or not call[1:] or arity[0] <= int(call[1:]) <= arity[1]
