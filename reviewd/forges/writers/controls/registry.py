"""Opens the operator's controls of a repository."""

from pkgutil import resolve_name

from reviewd.config.forge_profile import profile_of
from reviewd.config.sources import Source
from reviewd.forges.writers.controls.interface import RepoControls


def connect(source: Source) -> RepoControls:
    """`source` comes from `OperatorSettings.source`. The write token is not looked for until something is written."""
    class_name = profile_of(source.forge).controls
    assert class_name, "the settings refuse a forge without controls"
    controls: RepoControls = resolve_name(class_name)(source)
    return controls
