"""Decides which changed files are listed but not reviewed, such as lock files and generated code."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from reviewd.config.checks import CheckSettings
from reviewd.git.build_output import kind_of_output
from reviewd.git.text import as_utf8
from reviewd.git.workspace import Workspace
from reviewd.records.diff import FileDiff, FileStatus, Side
from reviewd.signals.patterns import Patterns
from reviewd.signals.vendoring import VendoredCode

VENDORED = "vendored"
GENERATED = "generated"
BUILT_IN = {
    "lock file": """
        *.lock *.lockfile *.lock.json *.lock.hcl package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum
        Package.resolved Cartfile.resolved pylock.toml pylock.*.toml conda-lock.yml
    """,
    VENDORED: "",  # `VendoredCode` decides, unless `.gitattributes` does.
    GENERATED: """
        *.min.js *.min.mjs *.min.css *.js.map *.css.map *.pb.go *.pb.gw.go *.pb.cc *.pb.h *_pb2.py *_pb2.pyi
        *_pb2_grpc.py *_pb.js *_pb.d.ts zz_generated*.go *.generated.* *.gen.ts *.gen.go *.g.dart
        *.freezed.dart *.designer.cs *.Designer.cs *.snap .pnp.cjs **/Migrations/**/*ModelSnapshot.cs
        **/meta/[0-9]*_snapshot.json *.dist.js !*conf*.dist.js !*settings*.dist.js
    """,
    "data": "*.csv *.tsv *.jsonl *.ndjson *.geojson *.har *.svg *.po *.pot",
}

_HEADER = re.compile(
    r"\W+(?:@generated\b|(?<=<)auto-?generated ?/?>|(?:code |auto-?)?generated (?:by|from|file|code)\b.*do not edit)",
    re.IGNORECASE,
)
_HEADER_LINES = 30
_HASHED_NAME = re.compile(r"""\w[.-](?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{8,64}(?:\.chunk)?\.(?:m?js|css)(?:$|["'])""")
_BUNDLE_MANIFEST = re.compile(r"manifest\.json$")
_ATTRIBUTE = re.compile(r"(?P<unset>[-!]?)linguist-(?P<why>generated|vendored)(?:=(?P<value>\w+))?")


def skipped(workspace: Workspace, checks: CheckSettings) -> dict[str, str]:
    """Returns the reason for each path that is not reviewed. Content and attributes count only if the base has them."""
    configured = Patterns(checks.skip)
    attributes = list(_linguist_patterns(workspace))
    kinds = {
        reason: Patterns([*patterns.split(), *(pattern for kind, pattern in attributes if kind == reason)])
        for reason, patterns in BUILT_IN.items()
    }

    vendored_at_base = VendoredCode(workspace.tree(Side.OLD))
    vendored_at_head = VendoredCode(workspace.tree())

    def reason_for_path(path: str, vendored: VendoredCode) -> str | None:
        if (verdict := configured.verdict(path)) is not None:
            return "skipped by the settings" if verdict else None
        if kinds[VENDORED].verdict(path) is None and path in vendored:
            return VENDORED
        return next((reason for reason, patterns in kinds.items() if path in patterns), None)

    def reason_for_file(file: FileDiff) -> str | None:
        if file.status is FileStatus.ADDED:
            return reason_for_path(file.path, vendored_at_head)
        reason_before = reason_for_path(file.path_on(Side.OLD), vendored_at_base)
        if file.status is FileStatus.DELETED:
            return reason_before
        # Moving a file into `vendor/`, or adding a licence beside it, does not hide what else was done to it.
        return reason_before and reason_for_path(file.path, vendored_at_head)

    reasons = {file.path: file.opaque or reason_for_file(file) or _hidden_by_masks(file) for file in workspace.files}
    undecided = [file for file in workspace.files if not reasons[file.path] and configured.verdict(file.path) is None]
    reasons |= dict(_generated_by_content(workspace, undecided))
    return {path: reason for path, reason in reasons.items() if reason}


def new_generated_paths(workspace: Workspace) -> set[str]:
    """Returns the added files with a generator's header, and a bundler's output. They are reviewed all the same."""
    added = [file.path for file in workspace.files if file.status is FileStatus.ADDED and not file.opaque]
    with_header = {path for path, content in workspace.tree().read(added).items() if _has_header(content)}
    return with_header | {file.path for file in workspace.files if _is_from_bundler(file)}


def _is_from_bundler(file: FileDiff) -> bool:
    """Whether it has a content hash in its name, or is a manifest whose edit names such a file."""
    if _BUNDLE_MANIFEST.search(file.path):
        return any(_HASHED_NAME.search(line.text) for line in file.lines() if line.mark != " ")
    return bool(_HASHED_NAME.search(file.path))


def _hidden_by_masks(file: FileDiff) -> str | None:
    """Returns a reason if the old and the new lines look the same, so that no model could see what has changed."""
    old_lines = [line.text for line in file.lines() if line.mark != "+"]
    new_lines = [line.text for line in file.lines() if line.mark != "-"]
    return "only masked secrets have changed" if file.hunks and old_lines == new_lines else None


def _generated_by_content(workspace: Workspace, files: list[FileDiff]) -> Iterator[tuple[str, str]]:
    """Yields (path, reason) for the files whose content shows them to be generated, at both commits.

    An author could otherwise hide a file by adding a header, or by joining its lines.
    """
    existing = [file for file in files if file.status is not FileStatus.ADDED]
    old = workspace.tree(Side.OLD).read(file.path_on(Side.OLD) for file in existing)
    expected = {}
    for file in files:
        if file.status is FileStatus.ADDED:
            reason = GENERATED if "/__generated__/" in f"/{file.path}" else None
        else:
            reason = _reason_in_content(file.path_on(Side.OLD), old.get(file.path_on(Side.OLD), b""))
        if reason and file.status is FileStatus.DELETED:
            yield file.path, reason
        elif reason:
            expected[file.path] = reason
    for path, content in workspace.tree().read(expected).items():
        if _reason_in_content(path, content) == expected[path]:
            yield path, expected[path]


def _reason_in_content(path: str, content: bytes) -> str | None:
    return GENERATED if _has_header(content) else kind_of_output(path, content)


def _has_header(content: bytes) -> bool:
    lines = as_utf8(content)[:4000].decode("utf-8-sig", "replace").splitlines()[:_HEADER_LINES]
    return any(line.startswith(("#", "/", " *", "--", "<!--", ";")) and _HEADER.match(line) for line in lines)


def _linguist_patterns(workspace: Workspace) -> Iterator[tuple[str, str]]:
    """Yields (reason, pattern) for what the base's `.gitattributes` files mark as generated or vendored."""
    folders = {folder for file in workspace.files for folder in PurePosixPath(file.path).parents}
    paths = [str(folder / ".gitattributes") for folder in sorted(folders)]
    for path, content in workspace.tree(Side.OLD).read(paths).items():
        folder = path.removesuffix(".gitattributes")
        lines = content.decode("utf-8-sig", "replace").splitlines()
        for pattern, *words in (line.split() for line in lines if line.strip()):
            if pattern.startswith(("#", "!")) or "\\" in pattern + folder:
                continue
            rooted = f"/{folder}{pattern.lstrip('/')}" if "/" in pattern else f"/{folder}**/{pattern}"
            for match in filter(None, map(_ATTRIBUTE.fullmatch, words)):
                is_unset = match["unset"] or match["value"] == "false"
                yield match["why"], f"!{rooted}" if is_unset else rooted
