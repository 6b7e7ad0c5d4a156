"""Builds the address of a line of code on a change's forge."""

from reviewd.pages.prose import is_web
from reviewd.records.change import Change, ForgeKind

# For each forge: what follows the repository in the address of a pull request, and in that of a line.
_ADDRESSES = {
    ForgeKind.GITHUB: ("/pull/", "/blob/{commit}/{path}#L{line}"),
    ForgeKind.GITEA: ("/pulls/", "/src/commit/{commit}/{path}#L{line}"),
    ForgeKind.GITLAB: ("/-/merge_requests/", "/-/blob/{commit}/{path}#L{line}"),
    ForgeKind.AZURE: (
        "/pullrequest/",
        "?path=/{path}&version=GC{commit}&line={line}&lineEnd={line}&lineStartColumn=1&lineEndColumn=999",
    ),
}


def line_address_pattern(change: Change) -> str:
    """Returns an address with `{commit}`, `{path}` and `{line}` to fill in, or nothing if the change has no forge."""
    if change.repo.forge not in _ADDRESSES or not change.url or not is_web(change.url):
        return ""
    pull_request_part, line_part = _ADDRESSES[change.repo.forge]
    repository, _, _ = change.url.rpartition(pull_request_part)
    return repository + line_part if repository else ""
