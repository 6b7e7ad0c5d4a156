"""Rails' `config/routes.rb`, and the files that it draws."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from posixpath import splitext

from inflection import pluralize, singularize
from tree_sitter import Node

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import ANY, METHODS, Fact, Mount, Route
from reviewd.contracts.routes.resolver import GAP
from reviewd.contracts.routes.values import Binding, FileNamed, Member, Shared, SourceSite, Value
from reviewd.contracts.syntax import SourceText, field_text, text_of

_ACTIONS = (
    ("index", "GET", False, ""),
    ("create", "POST", False, ""),
    ("new", "GET", False, "/new"),
    ("edit", "GET", True, "/edit"),
    ("show", "GET", True, ""),
    ("update", "PATCH", True, ""),
    ("update", "PUT", True, ""),
    ("destroy", "DELETE", True, ""),
)
"""What `resources` makes: the action, its method, whether it is about one item, and the end of its path."""
_OPTIONAL = re.compile(r"\(([^()]*)\)")

Options = Mapping[str, list[str]]
"""A call's keyword arguments. A single value is a list of one."""


@dataclass(frozen=True)
class _Scope:
    """What the blocks around a call have set."""

    path: str = ""
    module: str = ""
    controller: str = ""
    places: Mapping[str, str] = field(default_factory=dict)
    """Inside a resource: the paths for `member`, `collection` and `new`."""
    shallow_path: str = ""
    """The path without the resources around."""
    options: Options = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)


class _RoutesFile:
    def __init__(self, source: SourceText) -> None:
        self._source = source
        self._router = Shared(splitext(source.path)[0])
        self._concerns: dict[str, Node] = {}

    def read(self) -> Iterator[Fact]:
        return self._visit(self._source.root, _Scope())

    def _visit(self, node: Node | None, scope: _Scope) -> Iterator[Fact]:
        for child in child_nodes(node):
            yield from self._call(child, scope) if child.type == "call" else self._visit(child, scope)

    def _call(self, call: Node, scope: _Scope) -> Iterator[Fact]:
        name, block = field_text(call, "method"), call.child_by_field_name("block")
        names, own_options = _arguments(call, scope)
        options = {**scope.options, **own_options}
        if name in ("resources", "resource"):
            for resource in names:
                yield from self._resource(call, resource, options, scope, is_singular=name == "resource")
        elif name.upper() in METHODS or name in ("match", "root"):
            yield from self._routes(call, names, options, scope)
        elif name == "concern" and names and block:
            self._concerns[names[0]] = block
        elif name == "concerns":
            for concern in names:
                yield from self._visit(self._concerns.get(concern), scope)
        elif name == "draw" and not block and names:
            folder = self._source.path.rpartition("config/routes")[0]
            yield Mount(self._router, scope.path, Shared(f"{folder}config/routes/{names[0]}"))
        elif name == "each" and block:
            variable = text_of(block.child_by_field_name("parameters")).strip("| ")
            for item in _texts(call.child_by_field_name("receiver"), scope):
                yield from self._visit(block, replace(scope, variables={**scope.variables, variable: item}))
        else:
            yield from self._visit(block, _inside(name, names, own_options, scope))

    def _resource(self, call: Node, name: str, options: Options, scope: _Scope, *, is_singular: bool) -> Iterator[Fact]:
        segment, parameter = _first(options, "path", name), _first(options, "param", "id")
        is_shallow = _first(options, "shallow") == "true" and not is_singular
        collection = f"{scope.path}/{segment}"
        owner = f"{scope.shallow_path}/{segment}" if is_shallow else collection
        member = owner if is_singular else f"{owner}/:{parameter}"
        nested = owner if is_singular else f"{owner}/:{singularize(_first(options, 'as', name))}_{parameter}"
        inner = replace(
            scope,
            path=nested,
            module=_joined(scope.module, _first(options, "module")),
            controller=_first(options, "controller", pluralize(name) if is_singular else name),
            places={"member": member, "collection": collection, "new": f"{collection}/new"},
            options={**scope.options, "shallow": options.get("shallow", [])},
        )
        for action, method, is_member, ending in _ACTIONS:
            is_wanted = action in options.get("only", [action]) and action not in options.get("except", [])
            if is_wanted and not (is_singular and action == "index"):
                path = (member if is_member else collection) + ending
                yield from self._route(method, path, _handler(inner, inner.controller, action), call)
        for block in (call.child_by_field_name("block"), *map(self._concerns.get, options.get("concerns", []))):
            yield from self._visit(block, inner)

    def _routes(self, call: Node, names: list[str], options: Options, scope: _Scope) -> Iterator[Fact]:
        verb = field_text(call, "method")
        target = _first(options, "to")
        if verb == "root":
            verb, target, names = "get", target or next(iter(names), ""), [""]
        base = scope.places.get(_first(options, "on"), scope.path)
        for name in names:
            controller, separator, action = target.rpartition("#")
            if not separator:
                controller, _, last = name.strip("/").rpartition("/")
                controller = _first(options, "controller", scope.controller or controller)
                action = _first(options, "action", action or last.replace("-", "_"))
            for method in options.get("via", [ANY]) if verb == "match" else [verb]:
                path = f"{base}/{_first(options, 'path', name)}"
                yield from self._route(method, path, _handler(scope, controller, action), call)

    def _route(self, method: str, path: str, handler: Value, call: Node) -> Iterator[Route]:
        for variant in _variants(path.replace("(.:format)", "")):
            yield Route(self._router, method, variant, handler, line_of(call))


def _inside(name: str, names: list[str], options: Options, scope: _Scope) -> _Scope:
    """Returns the scope inside the block of a call that makes no route itself."""
    first = next(iter(names), "")
    if name in scope.places:
        return replace(scope, path=scope.places[name])
    if name in ("with_options", "shallow"):
        return replace(scope, options={**scope.options, **(options or {"shallow": ["true"]})})
    if name == "controller":
        return replace(scope, controller=first)
    if name not in ("namespace", "scope"):
        return scope
    segment = _first(options, "path", first)
    return replace(
        scope,
        path=f"{scope.path}/{segment}",
        shallow_path=f"{scope.shallow_path}/{_first(options, 'shallow_path', segment)}",
        module=_joined(scope.module, _first(options, "module", first if name == "namespace" else "")),
        controller=_first(options, "controller", scope.controller),
        options={
            **scope.options,
            **{key: options[key] for key in options.keys() & {"only", "except", "shallow", "via"}},
        },
    )


def _arguments(call: Node, scope: _Scope) -> tuple[list[str], Options]:
    """Returns a call's positional arguments and its options. `"/path" => "a#b"` is a path and the option `to`."""
    names: list[str] = []
    options = {}
    is_scope = field_text(call, "method") in ("scope", "namespace")
    for argument in child_nodes(call.child_by_field_name("arguments")):
        key = argument.child_by_field_name("key")
        if key is None:
            names += _texts(argument, scope) or [GAP] * is_scope
            continue
        values = _texts(argument.child_by_field_name("value"), scope)
        if text_of(key).strip(":") == "path":
            values = values or [GAP]
        if key.type == "string" and not names:
            names, options["to"] = _texts(key, scope), values
        else:
            options[text_of(key).strip(":")] = values
    return names, options


def _texts(node: Node | None, scope: _Scope) -> list[str]:
    """Returns the text of a string or a symbol, or those of an array. What is computed at run time gives none."""
    match node.type if node else None:
        case "simple_symbol":
            return [text_of(node)[1:]]
        case "true" | "string_content":
            return [text_of(node)]
        case "nil":
            return [""]
        case "identifier":
            return [scope.variables[text_of(node)]] if text_of(node) in scope.variables else []
        case "array" | "symbol_array" | "string_array" | "interpolation":
            return [text for item in child_nodes(node) for text in _texts(item, scope)]
        case "string" | "bare_string" | "bare_symbol" | "delimited_symbol":
            pieces = [_texts(piece, scope) for piece in child_nodes(node)]
            return ["".join(texts[0] for texts in pieces)] if all(pieces) else []
    return []


def _variants(path: str) -> list[str]:
    """Returns a path without its optional parts, and with all of them."""
    shortest = path
    while _OPTIONAL.search(shortest):
        shortest = _OPTIONAL.sub("", shortest)
    return list(dict.fromkeys([shortest, re.sub("[()]", "", path)]))


def _handler(scope: _Scope, controller: str, action: str) -> Value:
    name = controller[1:] if controller.startswith("/") else _joined(scope.module, controller)
    return Member(FileNamed(f"controllers/{name}_controller.rb"), action)


def _first(options: Options, key: str, default: str = "") -> str:
    return next(iter(options.get(key, ())), default)


def _joined(module: str, name: str) -> str:
    return "/".join(filter(None, (module, name)))


def read_actions(source: SourceText) -> Iterator[Binding]:
    """Yields a controller's methods, as names of its file."""
    for match in source.matches("(method name: (_) @name)"):
        yield Binding(
            "", text_of(match["name"]), SourceSite(text_of(match["name"]), line_of(match["name"]), is_code=True)
        )


READER = FileReader("rails", r"(^|/)config/routes(/.*)?\.rb$", lambda source: _RoutesFile(source).read())
BINDINGS = FileReader("rails controllers", r"_controller\.rb$", read_actions)
