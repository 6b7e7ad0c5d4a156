"""Python: pyproject.toml, Pipfile, requirements files, setup.py, setup.cfg and scripts' inline metadata."""

import configparser
import re
from collections.abc import Iterator
from typing import Any

from packaging.utils import canonicalize_name

from reviewd.changemap.reader import line_of
from reviewd.contracts.calls import calls_in, descendants, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.packages.manifests import PackageEntry, line_naming, parse_toml, table_at, version_of
from reviewd.contracts.syntax import SourceText, UnreadableFile, text_of

_PATHS = r"(?:^|/)(?:pyproject\.toml|Pipfile|setup\.(?:py|cfg)|(?:[^/]*requirements[^/]*|requirements/.+)\.(?:txt|in))$"
_REQUIREMENT_AND_NOTES = re.compile(r"^([A-Za-z0-9](?:.*\\\r?\n)*.*)((?:\n[ \t]+#.*)*)", re.MULTILINE)
_INLINE_METADATA = r"(?m)^# /// script\r?\n((?:#.*\n)+?)# ///\r?$"


def _read(source: SourceText) -> Iterator[PackageEntry]:
    if source.path.endswith((".toml", "Pipfile")):
        return _read_toml(source)
    if source.path.endswith(".py"):
        return _read_setup_script(source)
    return _read_setup_config(source) if source.path.endswith(".cfg") else _read_requirements(source)


def _entry(text: str, path: str, line: int) -> Iterator[PackageEntry]:
    # Importing this takes longer than reading a manifest, and few changes touch one.
    from packaging.requirements import InvalidRequirement, Requirement

    try:
        requirement = Requirement(text.strip().replace("; ", " ; "))  # pip needs no space between a URL and its marker.
    except InvalidRequirement:
        raise UnreadableFile(f"line {line} is not a valid requirement") from None
    lower_bounds_first = sorted(map(str, requirement.specifier), key=lambda clause: (clause[0] in "<!", clause))
    version = requirement.url or ",".join(lower_bounds_first).removeprefix("==")
    yield PackageEntry(canonicalize_name(requirement.name), version, path, line)


def _read_requirements(source: SourceText) -> Iterator[PackageEntry]:
    for match in _REQUIREMENT_AND_NOTES.finditer(source.text):
        # A compiled file says under each package what asked for it. Only other packages did, if no file is named.
        is_indirect = "# via" in match[0] and not re.search(r"-r |\.(?:toml|py|cfg)\)", match[0])
        requirement = re.split(r"\s#|\s--", re.sub(r"\\\r?\n", " ", match[1]))[0]
        if not is_indirect and not re.match(r"[\w+.-]+(?::/|/)", requirement):
            yield from _entry(requirement, source.path, source.text.count("\n", 0, match.start()) + 1)


def _read_toml(source: SourceText) -> Iterator[PackageEntry]:
    document = parse_toml(source)
    project = table_at(document, "project")
    lists = [
        project.get("dependencies", ()),
        *table_at(project, "optional-dependencies").values(),
        *table_at(document, "dependency-groups").values(),
        *table_at(document, "tool", "pdm", "dev-dependencies").values(),
        table_at(document, "tool", "uv").get("dev-dependencies", ()),
    ]
    own_name = canonicalize_name(project.get("name", ""))
    for text in (each for listed in lists for each in listed if isinstance(each, str) and not each.startswith("-")):
        entries = _entry(text, source.path, line_naming(source, text.split(";")[0], "dependenc"))
        yield from (entry for entry in entries if entry.name != own_name)

    poetry = table_at(document, "tool", "poetry")
    tables: list[dict[str, Any]] = [
        *(table_at(poetry, key) for key in ("dependencies", "dev-dependencies")),
        *(table_at(group, "dependencies") for group in table_at(poetry, "group").values()),
        *(table_at(document, key) for key in ("packages", "dev-packages")),
    ]
    for name, specification in (item for table in tables for item in table.items()):
        if name != "python" and "path" not in table_at(specification):
            version = version_of(specification).removeprefix("==").removeprefix("*")
            yield PackageEntry(canonicalize_name(name), version, source.path, line_naming(source, name))


def _read_setup_script(source: SourceText) -> Iterator[PackageEntry]:
    variables = {
        text_of(each["name"]): each["value"]
        for each in source.matches("(assignment left: (_) @name right: (_) @value)")
    }
    calls = [call for call in calls_in(source.root) if call.name == "setup"]
    for value in filter(
        None, (call.options.get(key) for call in calls for key in ("install_requires", "extras_require"))
    ):
        for node in descendants(variables.get(text_of(value), value)):
            if node.parent and node.parent.type in ("list", "tuple") and (text := string_of(node)):
                yield from _entry(text, source.path, line_of(node))


def _read_setup_config(source: SourceText) -> Iterator[PackageEntry]:
    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes="#", strict=False)
    parser.read_string(source.text)
    extras = parser["options.extras_require"].values() if parser.has_section("options.extras_require") else ()
    for listed in (parser.get("options", "install_requires", fallback=""), *extras):
        for text in listed.splitlines():
            if text and not text.startswith(("file:", "%")):
                line = source.text.partition(text)[0].count("\n") + 1
                yield from _entry(text, source.path, line)


def _read_inline_metadata(source: SourceText) -> Iterator[PackageEntry]:
    """Reads the TOML that PEP 723 puts in a script's comment."""
    for block in re.findall(_INLINE_METADATA, source.text)[:1]:
        metadata = SourceText(source.path, re.sub(r"(?m)^# ?", "", block).encode())
        for text in parse_toml(metadata).get("dependencies", ()):
            yield from _entry(text, source.path, line_naming(source, text.split(";")[0], "# /// script"))


MANIFESTS = FileReader("python packages", _PATHS, _read)
SCRIPTS = FileReader("python scripts", r"\.py$", _read_inline_metadata, rb"(?m)^# /// script")
