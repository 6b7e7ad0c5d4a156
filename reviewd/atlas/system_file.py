"""Reads the system file, which names components and sets boundaries between them."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pathspec import PathSpec
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from reviewd.errors import Misuse
from reviewd.git.tree import Tree
from reviewd.guidance.folder import applies, folder_for
from reviewd.home import Home
from reviewd.records.base import Record
from reviewd.records.change import Repo

NAME = "system.toml"
REPOSITORY_PATH = f".reviewd/{NAME}"
MAX_BYTES = 100_000


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _checked_pattern(pattern: str) -> str:
    if "\\" in pattern.replace("\\[", "").replace("\\]", "").replace("\\*", "").replace("\\?", ""):
        raise ValueError("write a path with / and not with a backslash")
    pattern = pattern.removeprefix(".") if pattern.startswith("./") else pattern
    PathSpec.from_lines("gitignore", [pattern])
    return pattern


Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Pattern = Annotated[Word, AfterValidator(_checked_pattern)]


class Boundary(Record):
    """A rule that one component never imports some others."""

    model_config = ConfigDict(extra="forbid")

    source: Word = Field(validation_alias="from")
    never: Annotated[list[Word], BeforeValidator(_as_list), Field(min_length=1)]
    because: str = ""


class SystemFile(Record):
    """The content of a system file."""

    model_config = ConfigDict(extra="forbid")

    components: dict[Word, Annotated[list[Pattern], BeforeValidator(_as_list)]] = {}
    boundaries: list[Boundary] = []


@dataclass(frozen=True)
class SystemSource:
    """The bytes of the system file that applies to a repository. They are empty if there is none."""

    label: str
    content: bytes

    @property
    def text(self) -> str:
        if len(self.content) > MAX_BYTES:
            raise Misuse(f"{self.label} is larger than {MAX_BYTES:,} bytes.", fix="Use fewer, wider patterns.")
        try:
            return self.content.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Misuse(f"{self.label} is not UTF-8 text.", fix="Save it as UTF-8.") from None

    def parse(self) -> SystemFile:
        """Returns the file's content, or raises `Misuse` with what is wrong with it."""
        try:
            return SystemFile.model_validate(tomllib.loads(self.text))
        except tomllib.TOMLDecodeError as error:
            raise Misuse(f"{self.label} is not valid TOML: {error}.") from None
        except ValidationError as error:
            raise Misuse(f"{self.label}: {' '.join(map(_explain, error.errors()))}") from None


def find_source(home: Home, repo: Repo, tree: Tree) -> SystemSource:
    """Returns the person's own system file for a repository, or else the one in `tree`."""
    own = own_path(home, repo)
    if own.is_file():
        with own.open("rb") as file:
            return SystemSource(str(own), file.read(MAX_BYTES + 1))
    return SystemSource(REPOSITORY_PATH, tree.read([REPOSITORY_PATH]).get(REPOSITORY_PATH, b""))


def own_path(home: Home, repo: Repo) -> Path:
    """Returns where the person's file is, or would be. Of several, the one with the fullest name wins."""
    files = (home.guidance / "repos").glob(f"*/**/{NAME}")
    applying = [path for path in files if applies(path.relative_to(home.guidance).as_posix(), repo.key)]
    default = home.guidance / "repos" / folder_for(repo.key) / NAME
    return max(applying, key=lambda path: len(path.parts), default=default)


def _explain(error: ErrorDetails) -> str:
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "extra_forbidden":
        return f"there is no key {where}. The file takes [components], and [[boundaries]] with from, never and because."
    if error["type"] == "missing":
        return f"{where} is missing."
    if error["loc"] == ("boundaries",):
        return "write [[boundaries]], with double brackets."
    if error["type"] == "list_type" and isinstance(error["input"], dict):
        return f"{where} must be a list of patterns. Put a name that has a dot in quotes."
    return f"{where}: {error['msg'].removeprefix('Value error, ').rstrip('.')}."
