"""A mypy plugin that checks the arguments of `Record.but` against the record's fields."""

from collections.abc import Callable

from mypy.expandtype import expand_type_by_instance
from mypy.maptype import map_instance_to_supertype
from mypy.nodes import ARG_NAMED_OPT, Var
from mypy.plugin import MethodSigContext, Plugin
from mypy.types import FunctionLike, Instance, Type, TypeVarType, get_proper_type

RECORD = "reviewd.records.base.Record"


class RecordPlugin(Plugin):
    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        return _signature_of_but if fullname.endswith(".but") else None


def _signature_of_but(context: MethodSigContext) -> FunctionLike:
    """Replaces `**changes: Any` with one optional keyword argument for each field."""
    record = get_proper_type(context.type)
    if isinstance(record, TypeVarType):
        record = get_proper_type(record.upper_bound)
    if not (isinstance(record, Instance) and record.type.has_base(RECORD)):
        return context.default_signature
    fields = _fields(record)
    return context.default_signature.copy_modified(
        arg_names=list(fields), arg_types=list(fields.values()), arg_kinds=[ARG_NAMED_OPT] * len(fields)
    )


def _fields(record: Instance) -> dict[str, Type]:
    """The type of each field, inherited ones included."""
    fields = {}
    for ancestor in reversed(record.type.mro):
        if not ancestor.has_base(RECORD):
            continue
        as_ancestor = map_instance_to_supertype(record, ancestor)
        for name, symbol in ancestor.names.items():
            variable = symbol.node
            if isinstance(variable, Var) and variable.type and not variable.is_classvar and not name.startswith("_"):
                fields[name] = expand_type_by_instance(variable.type, as_ancestor)
    return fields


def plugin(version: str) -> type[Plugin]:
    return RecordPlugin
