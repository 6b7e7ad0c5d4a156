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

_DEEPEST = 40
_EXTENDING_FILES = 25


class Resolver:
    """`None` is the answer wherever the source does not make one evident."""

    def __init__(self, upstream: Snapshot | None = None) -> None:
        """Imports that lead out of a repository are tried in `upstream`."""
        self._upstream = upstream
        self._known: dict[Hashable, Any] = {}
        self._depth = 0

    def evaluate(self, file: SourceFile, expr: Expr) -> Value | None:
        """What the last step arrives at. A variable is given as itself: `settle` gives what it holds."""
        values = self.trace(file, expr)
        return values[-1] if expr and len(values) == len(expr) else None

    def trace(self, file: SourceFile, expr: Expr) -> Sequence[Value]:
        """What each step arrives at, as far as they can be followed."""
        return self._once((file, expr), lambda: list(self._trace(file, expr)), ())

    def settle(self, value: Value | None) -> Value | None:
        """What a variable or a getter holds, or an alias stands for."""
        if not isinstance(value, Definition):
            return value
        symbol = value.symbol
        if symbol.getter or symbol.kind is NodeKind.VALUE or (symbol.kind is NodeKind.TYPE and symbol.type):
            return self._once(("held", value), lambda: self.settle(self.evaluate(value.file, symbol.type)), None)
        return value

    def member(self, owner: Value | None, name: str, call: str = "") -> Value | None:
        """`call` is the CALLED step that follows, if one does: it chooses among members that share a name."""
        if isinstance(owner, Module):
            return self._once((owner, name, call), lambda: self._exported(owner, name, call), None)
        if isinstance(owner, Shape):
            return self._once((owner, name, call), lambda: self._in_shape(owner, name, call), None)
        if isinstance(owner, Instance):
            return self._inherited(owner.type, name, call, skip=int(owner.inherited))
        if isinstance(owner, Definition):
            return self._inherited(owner, name, call)
        return owner.item if isinstance(owner, Wrapper) and (name == ITEM or name.isdigit()) else None

    def lineage(self, type_: Definition) -> Sequence[Definition]:
        """A type and its ancestors, in the order in which members are sought."""
        return self._once(("lineage", type_), lambda: self._lineage(type_), (type_,))

    def owner(self, member: Definition) -> Definition | None:
        """The type that a method belongs to."""
        return self._type_named(member.file, member.symbol.owner)

    def constructors(self, type_: Definition) -> Sequence[Definition]:
        found = (self.member(type_, name, CALLED) for name in type_.file.language.constructors)
        return [each for each in found if isinstance(each, Definition)]

    def _once(self, key: Hashable, work: Callable[[], T], circular: T) -> T:
        """Remembers answers, and gives `circular` for a question that depends on itself."""
        if key not in self._known:
            if self._depth > _DEEPEST:
                return circular
            self._known[key] = circular
            self._depth += 1
            try:
                self._known[key] = work()
            except BaseException:
                del self._known[key]
                raise
            finally:
                self._depth -= 1
        answer: T = self._known[key]
        return answer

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
                receiver = self.settle(value)
                value = self.member(receiver, step, call) or self._wrapper_method(file, receiver, step)
            else:
                value = self._step(self.settle(_as_type(value) if step == INSTANCE else value), step, receiver)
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
        return self._global(file, root, call)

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
        if isinstance(callee, Builtin):
            return callee.result
        if isinstance(callee, Instance):
            callee, receiver = self.member(callee, callee.type.file.language.call_member or "", CALLED), callee
        if isinstance(callee, Shape):
            return self.settle(self.member(callee, CALLED))
        if not isinstance(callee, Definition):
            return None
        if callee.symbol.kind is NodeKind.TYPE:
            return Instance(callee)
        if callee.symbol.type == (RECEIVER,):
            type_ = receiver.type if isinstance(receiver, Instance) else receiver
            return Instance(type_) if isinstance(type_, Definition) else None
        return self.settle(self.evaluate(callee.file, callee.symbol.type))

    def _wrapper_method(self, file: SourceFile, wrapper: Value | None, name: str) -> Value | None:
        """A shape is a wrapper if it is one of several that hold the same."""
        gives_item = name in file.language.item_methods
        if not isinstance(wrapper, Wrapper | Shape) or not (gives_item or name in file.language.same_methods):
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
        layout = module.snapshot.layout(module.language)
        files = [file for path in layout.sources(module.path, name) if (file := module.snapshot.files.get(path))]
        if len(files) > 1:
            files = [file for file in files if file.language is module.language and file.mentions(name)]
        for file in files:
            if EXPORTS in file.facts.members:
                return self.member(Shape(file, EXPORTS), name, call)
            if found := self._choose(file, file.facts.members.get("", {}).get(name, ()), call):
                return found
        if not call and (path := layout.submodule(module.path, name)) is not None:
            return module._replace(path=path)
        return None if module.language.folder_modules or len(files) != 1 else self._global(files[0], name, call)

    def _global(self, file: SourceFile, name: str, call: str) -> Value | None:
        if (meanings := file.facts.members.get("", {}).get(name)) is not None:
            return self._choose(file, meanings, call)
        for expr in file.facts.bases.get("", ()):
            source = self.settle(self.evaluate(file, expr)) if expr[0] != name else None
            if _may_offer(source, name) and (found := self.member(source, name, call)):
                return found
        return None

    def _within(self, file: SourceFile, type_name: str, name: str, call: str) -> Value | None:
        while type_name:
            if found := self.member(self._type_named(file, type_name), name, call):
                return found
            type_name = type_name.rpartition(".")[0]
        return self._global(file, name, call)

    def _choose(self, file: SourceFile, meanings: Sequence[Expr], call: str) -> Value | None:
        """Among things of one name: a function if it is called and takes the arguments, else anything but one."""
        values = [value for expr in meanings if (value := self.evaluate(file, expr))]
        fitting = [value for value in values if _takes(value, call)]
        return min(fitting, key=lambda value: (_is_function(value) != bool(call), _is_setter(value)), default=None)

    # Names in types

    def _in_shape(self, shape: Shape, name: str, call: str) -> Value | None:
        file, key = shape
        if (meanings := file.facts.members.get(key, {}).get(name)) is not None:
            return self._choose(file, meanings, call)
        bases = (self.settle(self.evaluate(file, expr)) for expr in file.facts.bases.get(key, ()))
        found = {self.member(base, name, call) for base in bases if _may_offer(base, name)} - {None}
        return found.pop() if len(found) == 1 else None

    def _inherited(self, type_: Definition, name: str, call: str, skip: int = 0) -> Value | None:
        """A field that is assigned something unknown may still be declared further up; but it hides a method."""
        hidden = False
        for ancestor in self._ancestors(type_, skip):
            for file, key in self._parts(ancestor, name):
                meanings = file.facts.members.get(key, {}).get(name)
                if meanings and (found := self._choose(file, meanings, call)):
                    return None if hidden and _is_function(found) else found
                hidden |= meanings is not None and not any(expr[0].startswith(SYMBOL) for expr in meanings)
        return None

    def _ancestors(self, type_: Definition, skip: int) -> Iterator[Definition]:
        """The lineage, which is not worked out if the type itself has the answer."""
        if not skip:
            yield type_
        yield from self.lineage(type_)[1:]

    def _lineage(self, type_: Definition) -> Sequence[Definition]:
        """Depth first, with a shared ancestor at its last place: Python's order in all but contrived cases."""
        if type_.file.language.shallowest_first:
            order = [type_]
            for each in order:
                order += [base for base in self._bases(each) if base not in order]
            return order
        order = [ancestor for base in self._bases(type_) for ancestor in self.lineage(base) if ancestor != type_]
        return [type_, *reversed(dict.fromkeys(reversed(order)))]

    def _bases(self, type_: Definition) -> Iterator[Definition]:
        for file, key in self._parts(type_):
            for expr in file.facts.bases.get(key, ()):
                base = self.settle(_as_type(self.evaluate(file, expr)))
                if isinstance(base, Definition) and base.symbol.kind is NodeKind.TYPE:
                    yield base

    def _parts(self, type_: Definition, member: str = "") -> Iterator[tuple[SourceFile, str]]:
        """Where a type's members and bases are listed: its declaration, then the blocks that extend it."""
        yield type_.file, type_.symbol.name
        files: Sequence[SourceFile] = self._once(("extending", type_), lambda: _may_extend(type_), ())
        for file in islice((file for file in files if not member or file.mentions(member)), _EXTENDING_FILES):
            for key, target in file.facts.extensions.items():
                if key.endswith(type_.symbol.bare) and self.settle(self.evaluate(file, target)) == type_:
                    yield file, key

    def _type_named(self, file: SourceFile, name: str) -> Definition | None:
        if name in file.facts.extensions:
            found = self.settle(self.evaluate(file, file.facts.extensions[name]))
            return found if isinstance(found, Definition) else None
        number = file.types.get(name)
        return None if number is None else Definition(file, number)


def _may_extend(type_: Definition) -> list[SourceFile]:
    home = type_.file
    if not home.layout.may_extend(home.path, home.path):
        return []
    files = home.snapshot.files_mentioning(home.language, type_.symbol.bare)
    allowed = [file for file in files if home.layout.may_extend(home.path, file.path)]
    return sorted(allowed, key=lambda file: (file is not home, file.test, -nearness(file.path, home.path)))


def _may_offer(value: Value | None, name: str) -> bool:
    """Saves parsing every file behind a barrel or a wildcard."""
    file = value.snapshot.files.get(value.path) if isinstance(value, Module) else None
    if file is None or file.test or file.mentions(name):
        return True
    return any("*" in each.names for each in file.snapshot.skims(file.language)[file].imports)


def _as_type(value: Value | None) -> Value | None:
    """A type may share its name with a value, which is then what the name stands for."""
    if not isinstance(value, Definition) or value.symbol.kind is NodeKind.TYPE:
        return value
    return Definition(value.file, value.file.types.get(value.symbol.name, value.number))


def _is_function(value: Value) -> bool:
    return isinstance(value, Definition) and value.symbol.kind is NodeKind.FUNCTION and not value.symbol.getter


def _is_setter(value: Value) -> bool:
    """It gives nothing, and may be declared before its getter."""
    return isinstance(value, Definition) and value.symbol.getter and not value.symbol.type


def _takes(value: Value, call: str) -> bool:
    arity = value.symbol.arity if isinstance(value, Definition) else None
    return not arity or not call[1:] or arity[0] <= int(call[1:]) <= arity[1]
