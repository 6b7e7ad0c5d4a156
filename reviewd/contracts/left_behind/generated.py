"""Recognises modules that a build makes or a person supplies, so that their absence from a commit proves nothing."""

import re
from fnmatch import fnmatch
from posixpath import basename, splitext

from reviewd.contracts.files import CommitFiles

_GENERATED = re.compile(r"generated|(^|[./_-])(gen|pb2?|proto|dist|build|out|_?version)([./_-]|$)|[?+$!]", re.I)
_SUFFIXES = ("", ".py", ".ts", ".js", ".go")


class GeneratedFiles:
    """Judges by a name's words, by the ignore files, and by the list of submodules."""

    def __init__(self, commit: CommitFiles) -> None:
        snapshot = commit.snapshot
        texts = [*snapshot.texts_named(".gitignore").values(), snapshot.text(".gitmodules")]
        patterns = (line.strip().removeprefix("path = ") for text in texts for line in text.splitlines())
        last_names = {basename(pattern.rstrip("/*")) for pattern in patterns if pattern[:1] not in "#!"}
        # A pattern such as `lib/` or `*.js` is often there for other files than those that are checked in.
        tracked_folders = {basename(folder) for folder in snapshot.folders}
        self._ignored = {name for name in last_names - tracked_folders if re.search(r"\w", splitext(name)[0])}

    def may_include(self, module: str) -> bool:
        """`module` is a path, or the specifier of an import."""
        names = [basename(module), *filter(None, re.split(r"[./]", module))]
        spellings = [name + suffix for name in names for suffix in _SUFFIXES]
        is_ignored = any(fnmatch(spelling, pattern) for pattern in self._ignored for spelling in spellings)
        return is_ignored or bool(_GENERATED.search(module))
