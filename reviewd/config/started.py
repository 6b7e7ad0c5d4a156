"""Stores the sources that the last `reviewd up` watched besides the settings, so that other commands see them too."""

from pathlib import Path

from pydantic import ValidationError

from reviewd import config
from reviewd.config.settings import Settings
from reviewd.config.sources import Source
from reviewd.home import Home
from reviewd.records import Record
from reviewd.storage import write_atomically


class StartupSources(Record):
    format: int = 1
    sources: list[Source] = []
    agreed: list[str] = []
    """Each pair of a source and a model that the person has agreed to, when there was no settings file."""

    @classmethod
    def read(cls, home: Home) -> "StartupSources":
        try:
            return cls.model_validate_json(_path(home).read_bytes())
        except (FileNotFoundError, ValidationError):
            return cls()

    def write(self, home: Home) -> None:
        write_atomically(_path(home), self.model_dump_json(indent=1))

    def added_to(self, settings: Settings) -> Settings:
        extra = [source for source in self.sources if source not in settings.sources]
        return settings.model_copy(update={"sources": settings.sources + extra})


def settings_of(home: Home) -> Settings:
    """Returns the settings of a home, with the sources of its last start added."""
    settings = config.load(home.settings)
    return StartupSources.read(home).added_to(settings) if _path(home).exists() else settings


def _path(home: Home) -> Path:
    return home.data / "started.json"
