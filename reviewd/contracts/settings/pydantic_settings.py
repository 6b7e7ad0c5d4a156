"""The fields of pydantic's settings classes, each of which is read from an environment variable."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewd.contracts.calls import descendants, string_of
from reviewd.contracts.files import CommitFiles, FileReader
from reviewd.contracts.python_classes import ClassAttribute, python_classes
from reviewd.contracts.settings.reads import VariableRead
from reviewd.contracts.syntax import SourceText, text_of

_PREFIX = re.compile(r"""env_prefix["']?\s*[=:]\s*["'](\w*)""")


class SettingsField(NamedTuple):
    name: str
    aliases: tuple[str, ...]
    line: int


class SettingsClass(NamedTuple):
    """A class that is a settings class if one of its bases is."""

    name: str
    bases: tuple[str, ...]
    prefix: str | None
    fields: tuple[SettingsField, ...]


def settings_fields(commit: CommitFiles) -> Iterator[VariableRead]:
    """Yields the variables of all settings classes. A class's bases may be in other files."""
    pending = [(path, class_) for path, classes in commit.read(SETTINGS_CLASSES).items() for class_ in classes]
    prefixes = {"BaseSettings": ""}
    while ready := [(path, class_) for path, class_ in pending if prefixes.keys() & class_.bases]:
        for path, class_ in ready:
            pending.remove((path, class_))
            inherited = next(prefixes[base] for base in class_.bases if base in prefixes)
            prefix = prefixes[class_.name] = inherited if class_.prefix is None else class_.prefix
            for field in class_.fields:
                for name in field.aliases or [prefix + field.name]:
                    # Names are matched without regard to case, and are written in capitals by convention.
                    yield VariableRead(name.upper(), path, field.line)


def _read(source: SourceText) -> Iterator[SettingsClass]:
    for class_ in python_classes(source):
        prefix = _PREFIX.search(text_of(class_.node))
        attributes = filter(_is_field, class_.attributes.values())
        fields = tuple(SettingsField(each.name, _aliases(each), each.line) for each in attributes)
        yield SettingsClass(class_.name, class_.bases, prefix[1] if prefix else None, fields)


def _is_field(attribute: ClassAttribute) -> bool:
    is_annotated = bool(attribute.annotation) and "ClassVar" not in attribute.annotation
    return is_annotated and not attribute.name.startswith(("_", "model_config"))


def _aliases(attribute: ClassAttribute) -> tuple[str, ...]:
    alias = attribute.call.argument(None, "validation_alias", "alias", "env") if attribute.call else None
    return tuple(filter(None, map(string_of, descendants(alias)))) if alias else ()


SETTINGS_CLASSES = FileReader("pydantic settings", r"\.py$", _read, rb"class \w+\([^)]*(?:Settings|Config)\b")
