"""Decides when the person must agree before a repository's code is sent to a model."""

from collections.abc import Iterable

from reviewd.config import Settings
from reviewd.config.started import StartupSources
from reviewd.home import Home
from reviewd.onboarding.sources import name_of
from reviewd.records.usage import Model


def not_yet_agreed(home: Home, settings: Settings, models: Iterable[Model]) -> set[str]:
    """Returns the pairs of a model and a source that need consent, as `StartupSources.agreed` stores them.

    Having a settings file counts as agreeing to what it names.
    """
    if home.settings.exists():
        return set()
    pairs = {f"{model.name} {name_of(source)}" for model in models for source in settings.sources}
    return pairs - set(StartupSources.read(home).agreed)
