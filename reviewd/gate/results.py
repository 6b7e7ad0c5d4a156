"""The gate's stored results, in one folder for each commit.

gate/<commit>/passed.json        its tests passed
              ruling.json        the verdict on its review
              ruling-<n>.json    the verdicts on its reviews against other bases
"""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from pydantic import ValidationError

from reviewd.home import Home
from reviewd.records import Record
from reviewd.storage import write_atomically


class GateTestPass(Record):
    """The record that a commit's tests passed, and with which command."""

    format: int = 1
    at: datetime
    command: str


class Ruling(Record):
    """The gate's verdict on the review of a commit against one base."""

    format: int = 1
    at: datetime
    key: str
    round: int
    base: str
    target: str | None = None
    """The commit that it was compared with. If the two have several merge bases, the clone lacks `base`."""
    reviewer: str
    builders: list[str]
    objections: list[str]
    """The reasons for rejecting the commit. It is accepted if there are none."""


class CommitResults:
    """Reads and writes the results of one commit. A damaged file counts as no result."""

    def __init__(self, home: Home, commit: str) -> None:
        self._folder = home.data / "gate" / commit
        self._passed = self._folder / "passed.json"

    def test_pass(self) -> GateTestPass | None:
        try:
            return GateTestPass.model_validate_json(self._passed.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def store_test_pass(self, test_pass: GateTestPass) -> None:
        write_atomically(self._passed, test_pass.model_dump_json())

    def withdraw_test_pass(self) -> None:
        self._passed.unlink(missing_ok=True)

    def rulings(self) -> list[Ruling]:
        return [ruling for _, ruling in self._stored_rulings()]

    def store_ruling(self, ruling: Ruling) -> None:
        """Replaces the ruling on the same change, and keeps those against other bases."""
        taken = {path for path, other in self._stored_rulings() if other.key != ruling.key}
        own = [path for path, other in self._stored_rulings() if other.key == ruling.key]
        paths = (self._folder / (f"ruling-{number}.json" if number else "ruling.json") for number in count())
        path = own[0] if own else next(path for path in paths if path not in taken)
        write_atomically(path, ruling.model_dump_json())

    def withdraw_acceptance(self, key: str) -> None:
        """Removes the change's ruling if it accepts. A rejection stays until a new ruling replaces it."""
        for path, ruling in self._stored_rulings():
            if ruling.key == key and not ruling.objections:
                path.unlink()

    def _stored_rulings(self) -> Iterator[tuple[Path, Ruling]]:
        for path in sorted(self._folder.glob("ruling*.json")):
            with suppress(ValidationError):
                yield path, Ruling.model_validate_json(path.read_bytes())
