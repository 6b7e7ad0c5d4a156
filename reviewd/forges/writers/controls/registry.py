"""What the operator asks of a forge, and does to it."""

from pkgutil import resolve_name

from reviewd.config.sources import Source
from reviewd.forges.writers.controls.interface import RepoControls
from reviewd.records.change import ForgeKind

_CONTROLS = {
    ForgeKind.GITHUB: "reviewd.forges.writers.controls.github:GitHubControls",
    ForgeKind.GITEA: "reviewd.forges.writers.controls.gitea:GiteaControls",
}


def connect(source: Source) -> RepoControls:
    """For a source that names one repository. The write token is not looked for until something is written."""
    controls: RepoControls = resolve_name(_CONTROLS[source.forge])(source)
    return controls
