"""Says which kind of SQL type holds a field of a Java, C# or Go type."""

_TYPES_BY_KIND = {
    "text": "String string",
    "small integer": "short Short int16",
    "integer": "int Integer int32",
    "big integer": "long Long int64",
    "float": "float Float float32",
    "double": "double Double float64",
    "decimal": "BigDecimal decimal",
    "boolean": "bool boolean Boolean",
    "date": "LocalDate DateOnly",
    "time": "LocalTime TimeOnly",
    "timestamp": "LocalDateTime DateTime Timestamp time.Time",
    "uuid": "UUID Guid",
    "bytes": "byte[] []byte",
}
_KINDS = {name: kind for kind, names in _TYPES_BY_KIND.items() for name in names.split()}


def stored_as(code_type: str, size: str = "") -> str:
    """Returns "" where settings or converters decide, as with an enum, a class of the application or Java's `Date`."""
    kind = _KINDS.get(code_type, "")
    return f"{kind}({size})" if kind and size else kind
