"""Loads and validates `config.toml`, and explains what is wrong with it."""

import difflib
import tomllib
from pathlib import Path
from typing import get_args

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from reviewd.config.checks import CheckSettings
from reviewd.config.gate import GateSettings
from reviewd.config.guidance import GuidanceSettings, ReflectionSettings
from reviewd.config.health import NotifySettings
from reviewd.config.inbox import InboxSettings
from reviewd.config.merging import OperatorSettings
from reviewd.config.models import Budget, Models
from reviewd.config.review import RelatedRepo, ReviewSettings
from reviewd.config.sandbox import SandboxSettings
from reviewd.config.schedule import DiscoverySettings
from reviewd.config.section import SettingsTable
from reviewd.config.sources import Source
from reviewd.errors import Misuse


class Settings(SettingsTable):
    format: int = Field(1, ge=1, le=1)
    """The version of this file's format."""
    allow_same_family: bool = False
    """Let a model be critiqued by one of its own family. Every page then says so."""
    budget: Budget = Field(default_factory=Budget)
    models: Models = Field(default_factory=Models)
    sources: list[Source] = []
    related: list[RelatedRepo] = []
    discovery: DiscoverySettings = Field(default_factory=DiscoverySettings)
    review: ReviewSettings = Field(default_factory=ReviewSettings)
    guidance: GuidanceSettings = Field(default_factory=GuidanceSettings)
    checks: CheckSettings = Field(default_factory=CheckSettings)
    reflection: ReflectionSettings = Field(default_factory=ReflectionSettings)
    inbox: InboxSettings = Field(default_factory=InboxSettings)
    notify: NotifySettings = Field(default_factory=NotifySettings)
    gate: GateSettings = Field(default_factory=GateSettings)
    sandbox: list[SandboxSettings] = []
    operate: list[OperatorSettings] = []


def load(path: Path) -> Settings:
    """Returns the settings in `path`, or the defaults if there is no such file."""
    try:
        return parse(path.read_text(encoding="utf-8-sig"), path)
    except FileNotFoundError:
        return Settings()
    except UnicodeDecodeError:
        raise Misuse(f"{path} is not UTF-8 text.", fix="Save it as UTF-8.") from None


def parse(text: str, path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise Misuse(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise Misuse(f"{path}: {' '.join(map(_explain, error.errors()))}") from None


def _explain(error: ErrorDetails) -> str:
    """Names the setting and its fault, but never its value, which may be a token pasted in the wrong place."""
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"there is no setting {where}. {_suggestion(error['loc'])}"
    if error["type"] == "missing":
        return f"{where} is missing."
    if error["type"] == "list_type" and isinstance(error["input"], dict):
        return f"{where} is a list of tables: write [[{where}]], with double brackets."
    return f"{where}: {error['msg'].removeprefix('Value error, ').rstrip('.')}."


def _suggestion(location: tuple[int | str, ...]) -> str:
    """Returns advice for an unknown setting: where it belongs, a similar name, or the names that its table takes."""
    *parents, name = (part for part in location if isinstance(part, str))
    section: type[SettingsTable] = Settings
    for parent in parents:
        annotation = section.model_fields[parent].annotation
        types = (*get_args(annotation), annotation)  # The table may be optional, or in a list.
        section = next(kind for kind in types if isinstance(kind, type) and issubclass(kind, SettingsTable))
    if parents and name in Settings.model_fields:
        return f"{name} belongs at the top of the file, above the first [table]."
    close = difflib.get_close_matches(name.lower(), section.model_fields, n=1)
    return f"Did you mean {close[0]}?" if close else f"That table takes {', '.join(section.model_fields)}."
