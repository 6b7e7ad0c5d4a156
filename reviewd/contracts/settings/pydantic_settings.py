"""The fields of pydantic's settings classes, each of which is read from an environment variable."""

import re
from collections.abc import Iterator

from reviewd.contracts.calls import descendants, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.python_classes import ClassAttribute, python_classes
from reviewd.contracts.settings.reads import VariableRead
from reviewd.contracts.syntax import SourceText, text_of

_PREFIX = re.compile(r"""env_prefix["']?\s*[=:]\s*["'](\w*)""")


def _read(source: SourceText) -> Iterator[VariableRead]:
    prefixes = {"BaseSettings": ""}
    for class_ in python_classes(source):
        inherited = [prefixes[base] for base in class_.bases if base in prefixes]
        if not inherited:
            continue
        stated = _PREFIX.search(text_of(class_.node))
        prefix = prefixes[class_.name] = stated[1] if stated else inherited[0]
        for attribute in class_.attributes.values():
            is_field = attribute.annotation and "ClassVar" not in attribute.annotation
            if is_field and not attribute.name.startswith(("_", "model_config")):
                for name in _aliases(attribute) or [prefix + attribute.name]:
                    # Names are matched without regard to case, and are written in capitals by convention.
                    yield VariableRead(name.upper(), source.path, attribute.line)


def _aliases(attribute: ClassAttribute) -> list[str]:
    alias = attribute.call.argument(None, "validation_alias", "alias", "env") if attribute.call else None
    return [name for name in map(string_of, descendants(alias)) if name] if alias else []


SETTINGS_CLASSES = FileReader("pydantic settings", r"\.py$", _read, rb"BaseSettings")
