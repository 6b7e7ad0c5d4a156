"""Decides whether a use of a member's name is a use of one owner's member.

`cc.dialog_id` is tied to `ChatChannel` if the map knows the type of `cc`, if `cc` is assigned from something that is
named after the owner, such as `ChatChannelService.get(...)`, or if it is itself named after the owner.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from reviewd.changemap.facts import FILE, MODULE
from reviewd.changemap.paths import is_test
from reviewd.changemap.values import Definition, Instance, Module
from reviewd.contracts.left_behind.occurrences import NameSearch, Occurrence, Role
from reviewd.contracts.left_behind.old_names import words_of
from reviewd.contracts.syntax import ancestors, text_of

_ROLE_WORDS = {"service", "dao", "repository", "repo", "manager", "store", "model", "entity", "table", "set", "list"}
_LEADING_WORDS = {"get", "find", "load", "fetch", "create", "new", "old", "current", "existing", "all", "db", "the"}
_SELF = {"self", "this", "cls"}
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")
_CALL = re.compile(r"^(call|call_expression|new_expression|composite_literal|struct_expression|\w*invocation\w*)$")
_QUERY_METHOD = re.compile(
    r"(filter|exclude|get|create|update|upsert|values|only|defer|order|where|find|pluck|select|count|new)(_\w+|[A-Z]\w+)?"
)
_MAX_ASSIGNMENTS = 3
_MAX_LINES_BACK = 200


@dataclass(frozen=True)
class MemberOwner:
    """The type or table that had a member."""

    names: Collection[str]
    """Its classes, and its table."""
    rivals: Collection[str] = ()
    """The names of other tables and their classes."""
    holders: Collection[str] = ()
    """Classes and functions that deal in it alone, whatever they are called."""
    path: str | None = None
    """The file of a type. Another file's type of the same name is not the owner."""
    by_likeness: bool = False
    """`orders` and `OrderService` stand for `Order`. That holds for a model, and not for any type."""

    def is_meant_by(self, identifier: str) -> bool:
        if identifier in self.names or identifier in self.holders:
            return True
        return self.by_likeness and _is_like(identifier, self.names) and not _is_like(identifier, self.rivals)


def is_tied(search: NameSearch, occurrence: Occurrence, owner: MemberOwner) -> bool:
    if occurrence.role is Role.KEY:
        return _is_argument_for(occurrence, owner)
    if occurrence.role not in (Role.MEMBER, Role.WRITE):
        return False
    types = receiver_types(search, occurrence)
    if types is not None:
        return any(type_.symbol.bare in owner.names and owner.path in (None, type_.file.path) for type_ in types)
    file = search.index.code.head.files.get(occurrence.path)
    if file and owner.path not in (None, file.path) and any(name in file.types for name in owner.names):
        return False
    # Assigning to a member of an object that is only named like the owner may well create that member.
    is_read = occurrence.role is Role.MEMBER
    return _holds_owner(search, occurrence, occurrence.receiver, owner, trusts_name=is_read)


def receiver_types(search: NameSearch, occurrence: Occurrence) -> Sequence[Definition] | None:
    """Returns the type whose member this is, with its ancestors; None if the map does not know it.

    The list is empty if the member exists, or if it is taken from a module.
    """
    file = search.index.code.head.files.get(occurrence.path)
    if file is None or occurrence.node is None:
        return None
    resolver = search.index.code.linker.resolver
    for site in file.facts.sites:
        if site.line != occurrence.line or occurrence.name not in site.expr[1:]:
            continue
        position = site.expr.index(occurrence.name, 1)
        values = resolver.trace(file, site.expr)
        if len(values) > position:
            return []
        receiver = resolver.dereference(values[-1]) if len(values) == position else None
        type_ = receiver.type if isinstance(receiver, Instance) else receiver
        if isinstance(type_, Definition):
            lineage = resolver.lineage(type_)
            is_declared = any(occurrence.name in each.file.facts.members.get(each.symbol.name, {}) for each in lineage)
            return [] if is_declared else lineage
        meanings = [site.expr, *file.facts.members.get("", {}).get(site.expr[0], [])]
        is_outside = not values and any(expr and expr[0].startswith(MODULE) for expr in meanings)
        if isinstance(receiver, Module) or (is_outside and not search.is_related):
            return []
    return None


def is_undefined(search: NameSearch, occurrence: Occurrence, excused: Collection[Occurrence] = ()) -> bool:
    """Whether nothing at the head may still give the name a meaning. Other tests' mocks give it none."""
    others = [each for each in search.occurrences(occurrence.name) if each not in excused]
    if any(_may_define(each) for each in others if each.path == occurrence.path or not is_test(each.path)):
        return False
    # A test may mean another test's helper, which a glob import or its package gives it.
    return not (is_test(occurrence.path) and any(_is_declaration(search, each) for each in others))


def _is_declaration(search: NameSearch, occurrence: Occurrence) -> bool:
    file = search.index.code.head.files.get(occurrence.path) if occurrence.role is Role.DEFINITION else None
    return file is not None and file.facts.symbols[file.symbol_at(occurrence.line)].bare == occurrence.name


def _may_define(occurrence: Occurrence) -> bool:
    if occurrence.role is Role.STRING:
        return bool(re.search(rb"\bas\s+\W?$", occurrence.before, re.IGNORECASE))  # An alias in SQL.
    return occurrence.role in (Role.DEFINITION, Role.KEY, Role.WRITE)


def _is_like(identifier: str, names: Collection[str]) -> bool:
    words = list(_singular(identifier))
    if "by" in words[1:]:
        words = words[: words.index("by", 1)]
    wanted = {_singular(name) for name in names}
    while words and tuple(words) not in wanted:
        if words[-1] in _ROLE_WORDS:
            words.pop()
        elif words[0] in _LEADING_WORDS:
            words.pop(0)
        else:
            return False
    return bool(words)


def _singular(identifier: str) -> tuple[str, ...]:
    return tuple(re.sub(r"(?<=[sx])es$|(?<!s)s$", "", re.sub("ies$", "y", word)) for word in words_of(identifier))


def _holds_owner(
    search: NameSearch, occurrence: Occurrence, variable: str, owner: MemberOwner, *, trusts_name: bool
) -> bool:
    """Follows a variable back through its assignments."""
    if variable in _SELF:
        return _enclosing_type(search, occurrence) in owner.names
    first_line = _start_of_scope(search, occurrence)
    lines = [line.decode("utf-8", "replace") for line in occurrence.source.lines[first_line - 1 : occurrence.line]]
    if variable in owner.names and variable[:1].isupper():
        return True
    is_named_alike = trusts_name and owner.is_meant_by(variable)
    for _ in range(_MAX_ASSIGNMENTS):
        origin = _last_origin(variable, lines) if variable else None
        if origin is None:
            return is_named_alike
        names, lines = origin
        for name in reversed(names):
            if owner.is_meant_by(name):
                return True
            if name[0].isupper() or _is_like(name, owner.rivals):
                return False
        # A model's queries return more of that model. Another type's methods and fields may return anything.
        keeps_type = owner.by_likeness or all(map(_QUERY_METHOD.fullmatch, names[1:]))
        variable = names[0] if names and keeps_type else ""
    return False


def _last_origin(variable: str, lines: list[str]) -> tuple[list[str], list[str]] | None:
    """Returns the names in the type or the value that a variable was last given, and the lines before that."""
    name = rf"(?<![\w.]){re.escape(variable)}\b"
    patterns = (
        rf"{name}\s*\??:\s*(?P<origin>[A-Z][\w.\[\]<>]*)",  # order: Order
        rf"\b(?P<origin>[A-Z][\w.]*)\??\s+{name}\s*[,)=;:]",  # Order order
        rf"{name}\s+[*\[\]]*(?P<origin>(\w+\.)?[A-Z]\w*)\s*([,)]|$)",  # order *Order
        rf"\bfor(each)?\b[\w\s,(]*{name}[\w\s,)]*\s(in|of)\s+(?P<origin>.+)",
        rf"(?P<origin>[\w@.]+)\.\w+\s*(do\s*\||\{{\s*\||\(\s*\(?){name}\s*(\||\)?\s*=>)",  # orders.each do |order|
        rf"^[\w\s,(@\[]*{name}[\w\s,)\]]*:?=(?!=)\s*(?P<origin>.+)",
    )
    for number in reversed(range(len(lines))):
        if variable in lines[number]:
            for pattern in patterns:
                if match := re.search(pattern, lines[number]):
                    return list(_chain_names(match["origin"])), lines[:number]
    return None


def _chain_names(expression: str) -> Iterator[str]:
    """Yields the names of a chain of calls. Of its arguments only types count, as in `session.get(Order, order_id)`."""
    depth = 0
    for token in re.findall(r"""[A-Za-z_]\w*|[()]|"[^"]*"|'[^']*'|\s(?:if|or|and)\s.*""", expression):
        depth += (token == "(") - (token == ")")
        is_keyword = token in ("await", "range", "new") and f"{token} " in expression
        if _IDENTIFIER.fullmatch(token) and not is_keyword:
            is_type_argument = token[0].isupper() and re.search(rf"\(\s*{token}\s*[,)]", expression)
            if depth == 0 or is_type_argument:
                yield token


def _start_of_scope(search: NameSearch, occurrence: Occurrence) -> int:
    file = search.index.code.head.files.get(occurrence.path)
    number = file.symbol_at(occurrence.line) if file else FILE
    start = Definition(file, number).symbol.line if file else 1
    return max(start, occurrence.line - _MAX_LINES_BACK)


def _enclosing_type(search: NameSearch, occurrence: Occurrence) -> str:
    file = search.index.code.head.files.get(occurrence.path)
    return Definition(file, file.symbol_at(occurrence.line)).symbol.owner if file else ""


def _is_argument_for(occurrence: Occurrence, owner: MemberOwner) -> bool:
    """Whether a key is given to the owner, as in `Order.objects.filter(total=1)`, or listed beside `model = Order`."""
    assert occurrence.node
    for node in ancestors(occurrence.node):
        if _CALL.match(node.type):
            callee = text_of(node).removesuffix(text_of(node.children[-1]))
            return _is_query_of(list(_chain_names(callee)), owner)
        if node.type == "class_definition":
            model = re.search(r"^\s+model = ([\w.]+)$", text_of(node), re.MULTILINE)
            is_meta = text_of(node).startswith("class Meta")
            return is_meta and model is not None and model[1].rpartition(".")[2] in owner.names
    return False


def _is_query_of(callee: list[str], owner: MemberOwner) -> bool:
    """Whether a callee is the owner itself, or one of the methods of an ORM that take its columns' names."""
    if not callee:
        return False
    if callee[-1] in owner.names:
        return callee[-1][:1].isupper()
    is_query = _QUERY_METHOD.fullmatch(callee[-1]) and "annotate" not in callee and "joins" not in callee
    names = [name for name in callee[:-1] if owner.is_meant_by(name) or _is_like(name, owner.rivals)]
    return bool(is_query and names) and owner.is_meant_by(names[-1])
