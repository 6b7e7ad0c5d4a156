"""The tables `[review]` and `[[related]]`."""

import os
import re
from typing import Annotated

from pydantic import Field, field_validator

from reviewd.config.section import AnyCase, SettingsTable
from reviewd.records.review import Depth


class ReviewSettings(SettingsTable):
    depth: Annotated[Depth, AnyCase] = Depth.STANDARD
    """`quick` is the lead reviewer alone, `standard` adds the specialists that the paths call for, `deep` runs all."""
    slots: int = Field(3, ge=1, le=16)
    """How many reviews run at once."""


class RelatedRepo(SettingsTable):
    """A repository that uses, or is used by, those under review. Models may read and search it."""

    name: str = Field(pattern=r"^[\w.-]+$")
    """What models and diagrams call it."""
    url: str = Field(min_length=1)
    """A local path or a git URL."""
    branch: str | None = None
    """Its default branch, unless named."""
    token_env: str | None = Field(None, pattern=r"^[A-Z_][A-Z0-9_]*$")
    """The variable that holds a token for an HTTPS address. Without one, git's own credentials are used."""
    to: list[str] = []
    """The repositories whose reviews may use it, such as `alice/shop`; all of them if empty."""

    @field_validator("url")
    @classmethod
    def _without_credentials(cls, url: str) -> str:
        if re.match(r"https?://[^/]*@", url):
            raise ValueError("leave the credentials out of the address, and name their variable in token_env")
        return url

    @property
    def token(self) -> str | None:
        return os.environ.get(self.token_env) if self.token_env else None
