"""Takes a declaration apart into what its users depend on: parameters, props, a result, fields and bases.

The grammars name these alike, so one reader serves every language.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tree_sitter import Node

from reviewd.changemap.facts import Symbol
from reviewd.changemap.reader import line_of
from reviewd.contracts.calls import descendants
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of
from reviewd.records.changemap import NodeKind

_MAX_PART_LENGTH = 400

_PARAMETER_LISTS = {"parameters", "formal_parameters", "parameter_list", "function_value_parameters"}
_RESULT_FIELDS = ("return_type", "result", "returns", "type")
_BASE_LISTS = re.compile(
    r"base_(list|clause|class_clause)|superclass|super_interfaces|extends_(type_clause|interfaces)|class_heritage"
    r"|delegation_specifiers|inheritance_specifier|argument_list"
)
_FIELDS = re.compile(
    r"(field|property|constant|enum_member)_declaration|property_signature|(public_)?field_definition"
    r"|enum_(constant|variant|assignment|entry|case)|enumerator|assignment|class_parameter"
)
_FIELD_CONTAINERS = re.compile(
    r".*(_body|declaration_list|variant_list|enumerator_list|body_declarations)|block|body_statement"
    r"|(object|struct|intersection)_type|expression_statement|primary_constructor|class_parameters"
)
_NAME_FIELDS = ("name", "left", "pattern", "property", "key", "declarator")
_VALUE_FIELDS = ("value", "right", "accessors", "tag")
_NOISE = re.compile(
    r"comment|attribute_(list|item)|annotation$(?<!type_annotation)|decorator|_separator|self_parameter"
)
_HIDDEN = re.compile(r"\b(private|fileprivate|internal)\b")
_MODIFIERS = re.compile(r"^((public|protected|pub|mut|readonly|final|virtual|override)\s+)+")
_DANGLING_END = re.compile(r"(=>|[\s;,=])+$")
_WORD_CHARACTER = re.compile(rb"[\w$]")
_STYLE = str.maketrans({"'": '"', ";": ",", " ": None})
_CONSTRUCTOR_NAMES = ("new", "constructor")
"""What the map calls a constructor that is written with the name of its type."""
_RECEIVER = re.compile(r"(self|cls|this)\s*(:|$)")
_WRAPPED_ANNOTATION = re.compile(r"^(\*{0,2}\w+: |returns )\(([^()]+)\)(?= =|$)")
_NAME = re.compile(r"[#\w$]+")


class Part(NamedTuple):
    """One parameter, prop, result, field or base."""

    name: str
    text: str
    """As it is shown: `limit: int = 10`."""
    line: int
    is_field: bool = False
    is_private: bool = False
    is_prop: bool = False
    """It is one key of a destructured parameter."""

    @property
    def key(self) -> str:
        """What is compared: the text, whatever its spacing and its style of quotes."""
        return self.text.translate(_STYLE).replace(":|", ":").replace("interface{}", "any")


def missing_from(others: Sequence[Part], parts: Sequence[Part]) -> list[Part]:
    """Returns the parts that `others` lacks. Go's unnamed parameters can be alike, so each counts."""
    unmatched = Counter(part.key for part in others)
    missing = []
    for part in parts:
        unmatched[part.key] -= 1
        if unmatched[part.key] < 0:
            missing.append(part)
    return missing


def parts_of(source: SourceText, symbol: Symbol) -> list[Part]:
    """Returns the parts of a function or a type. A value has none."""
    declaration = find_declaration(source, symbol)
    # A property whose type is a function is a part of its interface.
    if declaration is None or symbol.kind is NodeKind.VALUE or declaration.type == "property_signature":
        return []
    if symbol.kind is NodeKind.FUNCTION:
        parts = list(_function_parts(declaration))
    else:
        value = declaration.child_by_field_name("value")
        type_ = value if value and value.type == "class" else declaration
        parts = [*_bases(type_), *_type_parts(type_, source.path)]
    return list(map(_with_plain_annotation, parts)) if source.path.endswith(".py") else parts


def is_alias(source: SourceText, symbol: Symbol) -> bool:
    declaration = find_declaration(source, symbol)
    return declaration is not None and declaration.type == "type_alias_declaration"


def is_overload_signature(source: SourceText, symbol: Symbol) -> bool:
    declaration = find_declaration(source, symbol)
    return declaration is not None and declaration.type in ("function_signature", "method_signature")


def _with_plain_annotation(part: Part) -> Part:
    """Removes parentheses around a Python annotation, and its quotes unless it holds values."""
    part = part._replace(text=_WRAPPED_ANNOTATION.sub(r"\1\2", part.text))
    annotated, equals, default = part.text.partition("=")
    if re.search(r"Literal|Annotated|\(", annotated):
        return part
    return part._replace(text=re.sub("[\"']", "", annotated) + equals + default)


def as_one_part(source: SourceText, symbol: Symbol) -> Part:
    """Returns a whole function as `total(a, b)`, or a value as `total = wrap(…)`."""
    if symbol.kind is NodeKind.FUNCTION:
        parameters = [part.text for part in parts_of(source, symbol) if part.name not in ("async", "returns")]
        return Part(symbol.bare, _shorten(f"{symbol.bare}({', '.join(parameters)})"), symbol.line)
    declaration = find_declaration(source, symbol)
    value = declaration and (field_text(declaration, "value") or field_text(declaration, "right"))
    callee = re.match(r"(new )?[\w.]+\(", value or "")
    return Part(symbol.bare, f"{symbol.bare} = {callee[0]}…)" if callee else f"{symbol.bare} = …", symbol.line)


def find_declaration(source: SourceText, symbol: Symbol) -> Node | None:
    """Returns the syntax node that declares a symbol."""
    if symbol.bare in _CONSTRUCTOR_NAMES and symbol.owner:
        named_like_type = _find_named(source, symbol, symbol.owner.rpartition(".")[2])
        if named_like_type and named_like_type.type.endswith("constructor_declaration"):
            return named_like_type
    return _find_named(source, symbol, symbol.bare)


def _find_named(source: SourceText, symbol: Symbol, word: str) -> Node | None:
    lines = source.lines[symbol.line - 1 : symbol.end_line]
    bare = word.encode()
    for row, line in enumerate(lines, symbol.line - 1):
        for start in _starts_of_word(bare, line):
            name = source.root.descendant_for_point_range((row, start), (row, start + len(bare)))
            if name and name.parent and text_of(name) == word and not _is_in_annotation(name):
                is_a_type_use = name.parent.child_by_field_name("name") not in (None, name)
                if not is_a_type_use:
                    # Ruby's `class Admin::Users` has a qualified name.
                    return name.parent.parent if name.parent.type == "scope_resolution" else name.parent
    return None


def _starts_of_word(word: bytes, line: bytes) -> Iterator[int]:
    """Compiling a pattern for each symbol would take longer than all the rest of the search."""
    start = line.find(word)
    while start >= 0:
        neighbours = line[start - 1 : start] + line[start + len(word) :][:1]
        if not _WORD_CHARACTER.search(neighbours):
            yield start
        start = line.find(word, start + 1)


def _is_in_annotation(node: Node) -> bool:
    return any(_NOISE.search(each.type) for each in ancestors(node))


# Functions


def _function_parts(declaration: Node) -> Iterator[Part]:
    parameters = _parameter_list(declaration)
    function = parameters.parent if parameters and parameters.parent else declaration
    if any(text_of(child) == "async" for child in function.children):
        yield Part("async", "async", line_of(function))
    loose = [child for child in declaration.named_children if child.type == "parameter"]  # Swift has no list.
    if parameters and parameters.type == "function_value_parameters":
        yield from _kotlin_parameters(parameters)
    else:
        for position, parameter in enumerate(_children(parameters) or loose):
            if position or not _RECEIVER.match(text_of(parameter)):
                yield from _parameter_parts(parameter)
    if result := next(filter(None, map(function.child_by_field_name, _RESULT_FIELDS)), None):
        yield Part("returns", _shorten(f"returns {text_of(result).lstrip(': ')}"), line_of(result))


def _parameter_list(declaration: Node) -> Node | None:
    """Also finds the list of a function that is assigned to a name, or wrapped in a call such as `memo(...)`."""
    if own := declaration.child_by_field_name("parameters"):
        return own
    value = declaration.child_by_field_name("value")
    candidates = descendants(value) if value else declaration.named_children
    return next((node for node in candidates if node.type in _PARAMETER_LISTS), None)


def _kotlin_parameters(parameters: Node) -> Iterator[Part]:
    """Kotlin's grammar puts a parameter's modifiers and its default beside it, so the commas divide the list."""
    for is_separator, group in groupby(parameters.children, lambda child: child.type in ("(", ",", ")")):
        nodes = [node for node in group if not _NOISE.search(node.type)]
        if not is_separator and (parameter := next((node for node in nodes if node.type == "parameter"), None)):
            yield Part(
                _name_of(parameter), _shorten(" ".join(" ".join(map(text_of, nodes)).split())), line_of(parameter)
            )


def _parameter_parts(parameter: Node) -> Iterator[Part]:
    pattern = parameter if parameter.type == "object_pattern" else parameter.child_by_field_name("pattern")
    annotation = next(iter(_children(parameter.child_by_field_name("type"))), None)
    if pattern and pattern.type == "object_pattern":
        # Props: an inline type lists them, a named type has its own entry, and otherwise the pattern is all there is.
        if annotation and annotation.type != "object_type":
            yield Part("props", _shorten(f"props: {text_of(annotation)}"), line_of(annotation))
        else:
            for prop in _children(annotation or pattern):
                yield Part(_name_of(prop), _text(prop), line_of(prop), is_prop=True)
    elif len(names := parameter.children_by_field_name("name")) > 1 and parameter.type == "parameter_declaration":
        for name in map(text_of, names):  # Go's `a, b int`
            yield Part(name, _shorten(f"{name} {field_text(parameter, 'type')}"), line_of(parameter))
    else:
        yield Part(_name_of(parameter), _text(parameter), line_of(parameter))


# Types


def _bases(declaration: Node) -> Iterator[Part]:
    for clause in declaration.named_children:
        if _BASE_LISTS.fullmatch(clause.type):
            for base in _children(clause):
                text = re.sub(r"^(extends|implements) ", "", _text(base))
                is_interface = base.type == "implements_clause" or clause.type == "super_interfaces"
                keyword = "implements" if is_interface else "extends"
                yield Part(f"extends {text}", f"{keyword} {text}", line_of(base))


def _type_parts(declaration: Node, path: str) -> Iterator[Part]:
    aliased = declaration.child_by_field_name("value")
    if aliased and not _FIELD_CONTAINERS.fullmatch(aliased.type):
        options = _operands(aliased, "union_type")
        yield from (Part(_text(option), _text(option), line_of(option)) for option in options)
        return
    for operand in _operands(aliased, "intersection_type") if aliased else ():
        if not _FIELD_CONTAINERS.fullmatch(operand.type):
            yield Part(f"extends {_text(operand)}", f"extends {_text(operand)}", line_of(operand))
    for node in _fields(declaration):
        if node.type == "call":  # Ruby's `attr_reader :total`
            symbols = _children(node.child_by_field_name("arguments"))
            names = [text_of(each)[1:] for each in symbols if each.type == "simple_symbol"]
            yield from (Part(name, name, line_of(node), is_field=True) for name in names)
            continue
        nested = node.child_by_field_name("type")
        if nested and nested.type == "struct_type":
            yield from _nested_parts(node, nested, path)
            continue
        text = _text(node, without_value=True)
        several = [text_of(name) for name in node.children_by_field_name("name")]
        for name in several if len(several) > 1 else [_name_of(node)]:
            own_text = f"{name} {field_text(node, 'type')}" if len(several) > 1 else text
            yield Part(name, own_text, line_of(node), is_field=True, is_private=_is_private(node, name, path))


def _nested_parts(field: Node, struct: Node, path: str) -> Iterator[Part]:
    """Yields a Go field whose type is written in place, and that type's fields as `Outer.Inner`."""
    name = _name_of(field)
    is_private = _is_private(field, name, path)
    yield Part(name, f"{name} struct", line_of(field), is_field=True, is_private=is_private)
    for part in _type_parts(struct, path):
        yield part._replace(
            name=f"{name}.{part.name}", text=f"{name}.{part.text}", is_private=is_private or part.is_private
        )


def _operands(node: Node, operation: str) -> list[Node]:
    options, pending = [], [node]
    while pending:
        current = pending.pop()
        if current.type == operation:
            pending += reversed(_children(current))
        else:
            options.append(current)
    return options


def _fields(container: Node) -> Iterator[Node]:
    for child in _children(container):
        is_enum_member = container.type == "enum_body" and child.type == "property_identifier"
        is_accessor = child.type == "call" and field_text(child, "method").startswith("attr_")
        if child.type == "assignment" and re.search(r"[.\[]", field_text(child, "left")):
            continue  # It sets a part of something else, and declares nothing.
        if _FIELDS.fullmatch(child.type) or is_enum_member or is_accessor:
            yield child
        elif child.type in _PARAMETER_LISTS and container.type == "record_declaration":
            yield from _children(child)
        elif _FIELD_CONTAINERS.fullmatch(child.type):
            yield from _fields(child)


def _is_private(field: Node, name: str, path: str) -> bool:
    keywords = text_of(field).partition(name)[0]
    if name.startswith(("_", "#")) or _HIDDEN.search(keywords):
        return True
    if path.endswith(".go"):
        return not name[:1].isupper()
    is_in_interface = any(each.type.startswith(("interface_", "enum_")) for each in ancestors(field))
    needs_keyword = path.endswith((".rs", ".java", ".cs")) and field.type.endswith("_declaration")
    return needs_keyword and not is_in_interface and not re.search(r"\b(pub|public|protected)\b", keywords)


# Text


def _children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if not _NOISE.search(child.type)] if node else []


def _name_of(node: Node) -> str:
    """Follows name fields and declarators down to an identifier."""
    while node.named_child_count:
        named = next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)
        children = _children(node)
        declarators = [child for child in children if re.search("variable_declar|property_element", child.type)]
        identifiers = [child for child in children if child.type.endswith("identifier")]
        following = named or next(iter([*declarators, *identifiers, *children]), None)
        if following is None:
            break
        node = following
    name = _NAME.search(text_of(node))
    return name[0] if name else text_of(node)


def _text(node: Node, *, without_value: bool = False) -> str:
    """Returns a node's text on one line, without comments and annotations."""
    content = node.text or b""
    values = filter(None, map(node.child_by_field_name, _VALUE_FIELDS if without_value else ()))
    noise = (each for each in descendants(node) if each != node and _NOISE.search(each.type))
    kept, position = [], 0
    for cut in sorted([*values, *noise], key=lambda each: each.start_byte):
        kept.append(content[position : max(position, cut.start_byte - node.start_byte)])
        position = max(position, cut.end_byte - node.start_byte)
    text = b" ".join([*kept, content[position:]]).decode("utf-8", "replace").strip()
    if without_value:
        text = re.sub(r"\s=\s.*", "", text, flags=re.DOTALL)
    return _shorten(_DANGLING_END.sub("", _MODIFIERS.sub("", text)))


def _shorten(text: str) -> str:
    """Removes what a formatter may add or take away."""
    line = re.sub(r"[,;]? ([)\]>}])(?<!=>)|(?<=[(\[<{]) ", r"\1", " ".join(text.split()))
    return line if len(line) <= _MAX_PART_LENGTH else f"{line[:_MAX_PART_LENGTH]}…"
