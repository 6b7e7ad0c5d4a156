"""Reads the parts of `package.json` and `tsconfig.json` that say where modules are."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TypeVar

from pydantic import BaseModel, Field, JsonValue, ValidationError

M = TypeVar("M", bound=BaseModel)

_LINKS = ("file:", "link:", "workspace:", "portal:")
_STRING = r'("(?:[^"\\]|\\.)*+")'
_COMMENT = re.compile(rf"{_STRING}|//.*|/\*[\s\S]*?\*/")
_LAST_COMMA = re.compile(rf"{_STRING}|,(?=\s*[}}\]])")


class PackageJson(BaseModel):
    name: str = ""
    private: JsonValue = False
    source: JsonValue = None
    exports: JsonValue = None
    module: JsonValue = None
    main: JsonValue = None
    types: JsonValue = None
    imports: dict[str, JsonValue] = {}
    workspaces: JsonValue = None
    dependencies: JsonValue = None
    dev_dependencies: JsonValue = Field(None, alias="devDependencies")
    peer_dependencies: JsonValue = Field(None, alias="peerDependencies")
    optional_dependencies: JsonValue = Field(None, alias="optionalDependencies")

    @property
    def dependency_names(self) -> set[str]:
        """The names of its dependencies of every kind."""
        tables = (self.dependencies, self.dev_dependencies, self.peer_dependencies, self.optional_dependencies)
        return {name for table in tables if isinstance(table, dict) for name in table}

    @property
    def linked_names(self) -> set[str]:
        """The dependencies that are installed from a folder, and not from a registry."""
        return {name for name, version in self.versions if str(version).startswith(_LINKS)}

    @property
    def versions(self) -> list[tuple[str, JsonValue]]:
        """The name and the version of each dependency."""
        tables = [table for table in (self.dependencies, self.dev_dependencies) if isinstance(table, dict)]
        return [entry for table in tables for entry in table.items()]

    @property
    def subpaths(self) -> Mapping[str, JsonValue]:
        """From `.` and `./name` to the files that they may stand for."""
        listed = self.exports if isinstance(self.exports, dict) else {}
        subpaths = {key: value for key, value in listed.items() if key.startswith(".")}
        main = subpaths.get(".") if subpaths else self.exports
        return subpaths | {".": [self.source, main, self.module, self.main, self.types, "index"]}


class CompilerOptions(BaseModel):
    base_url: str | None = Field(None, alias="baseUrl")
    paths: dict[str, JsonValue] | None = None


class ProjectReference(BaseModel):
    path: str


class TsConfig(BaseModel):
    extends: JsonValue = None
    options: CompilerOptions = Field(CompilerOptions(), alias="compilerOptions")
    references: list[ProjectReference] = []


def parsed(model: type[M], text: str) -> M:
    """Parses JSON that may have comments and trailing commas. A faulty file gives the defaults."""
    with suppress(ValidationError):  # Most have neither, and removing them is slow.
        return model.model_validate_json(text)
    try:
        return model.model_validate_json(_LAST_COMMA.sub(r"\1", _COMMENT.sub(r"\1", text)))
    except ValidationError:
        return model()


def matches(table: Mapping[str, JsonValue], specifier: str) -> list[str]:
    """Returns the targets of a specifier in a table of patterns. An exact key wins, then the longest prefix."""
    if specifier in table:
        return list(strings(table[specifier]))
    for pattern in sorted(table, key=lambda pattern: -pattern.find("*")):
        before, star, after = pattern.partition("*")
        if star and specifier.startswith(before) and specifier.endswith(after):
            middle = specifier.removeprefix(before).removesuffix(after)
            return [target.replace("*", middle) for target in strings(table[pattern])]
    return []


def strings(value: JsonValue) -> Iterator[str]:
    """Yields every string in a value, through any lists and conditions."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)
