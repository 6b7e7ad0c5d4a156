"""Ruby: the Gemfile and gemspecs. A Gemfile often states no versions, so they are taken from Gemfile.lock."""

import re
from collections.abc import Iterator

from reviewd.contracts.calls import calls_in, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.packages.manifests import PackageEntry, PackageRole
from reviewd.contracts.syntax import SourceText

_DECLARATIONS = ("gem", "add_dependency", "add_runtime_dependency", "add_development_dependency")
_LOCKED = re.compile(r" {4}(\S+) \(([^)-]+)")


def _read(source: SourceText) -> Iterator[PackageEntry]:
    if source.path.endswith(".lock"):
        yield from _read_lock_file(source)
        return
    script = SourceText(f"{source.path}.rb", source.content)
    for call in calls_in(script.root):
        if call.name in _DECLARATIONS and (name := call.string(0)) and "path" not in call.options:
            constraints = filter(None, map(string_of, call.arguments[1:]))
            yield PackageEntry(name, ", ".join(constraints), source.path, call.line)
    source.syntax_errors = script.syntax_errors


def _read_lock_file(source: SourceText) -> Iterator[PackageEntry]:
    """A gem from a git repository has its commit after its version, which seldom changes with it."""
    revision = ""
    for number, line in enumerate(source.text.split("\n"), 1):
        if line[:1].isalpha():
            revision = ""
        elif line.startswith("  revision: "):
            revision = line.split()[1][:7]
        elif locked := _LOCKED.match(line):
            version = f"{locked[2]} {revision}".strip()
            yield PackageEntry(locked[1], version, source.path, number, PackageRole.LOCKED)


MANIFESTS = FileReader("bundler packages", r"(?:^|/)Gemfile(?:\.lock)?$|\.gemspec$", _read)
