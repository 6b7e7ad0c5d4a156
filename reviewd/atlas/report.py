"""The atlas as a value. The inbox draws it, and `reviewd atlas --json` prints it."""

from datetime import datetime

from reviewd.atlas.drift import BoundaryTrend
from reviewd.records.base import Record
from reviewd.records.change import Repo
from reviewd.records.changemap import Dependency
from reviewd.records.contract import Contract
from reviewd.records.system import Crossing, MapGroup


class AtlasCommit(Record):
    """A commit on the default branch's first-parent history."""

    id: str
    title: str
    author: str
    at: datetime
    components: list[str]
    read: bool
    """The person has opened its page, or has caught up with all its components."""
    page: str | None
    """The folder of its stored page."""
    summarised: bool
    """If not, its contracts, dependencies and crossings are not known yet."""
    contracts: list[Contract] = []
    dependencies: list[Dependency] = []
    crossings: list[Crossing] = []
    not_examined: list[str] = []


class LandedContract(Record):
    commit: str
    contract: Contract


class AtlasComponent(Record):
    """A component, with the ids of the period's commits that changed it, newest first."""

    name: str
    path: str
    commits: list[str] = []
    unread: list[str] = []
    caught_up: bool = False
    """The person's mark covers some of those commits."""
    removed: bool = False
    contracts: list[LandedContract] = []


class Atlas(Record):
    """What has landed in one repository in one period."""

    repo: Repo
    tip: str | None = None
    """None if the default branch has not been fetched, or has no commit."""
    fetched_at: datetime | None = None
    since: datetime
    since_last_look: bool = False
    complete: bool = False
    """Every commit is summarised, and the boundaries are counted."""
    notices: list[str] = []
    """What is missing, out of date or still being read."""
    commits: list[AtlasCommit] = []
    """Newest first."""
    components: list[AtlasComponent] = []
    """Those with the most unread commits come first, and those without a commit last."""
    boundaries: list[BoundaryTrend] = []
    groups: list[MapGroup] = []

    @property
    def unread(self) -> list[AtlasCommit]:
        return [commit for commit in self.commits if not commit.read]

    @property
    def changed_components(self) -> list[AtlasComponent]:
        return [component for component in self.components if component.commits]

    def dependencies_of(self, name: str) -> list[tuple[AtlasCommit, Dependency]]:
        return [(commit, link) for commit in self.commits for link in commit.dependencies if link.source == name]

    def crossings_of(self, name: str) -> list[tuple[AtlasCommit, Crossing]]:
        crossings = ((commit, crossing) for commit in self.commits for crossing in commit.crossings)
        return [(commit, crossing) for commit, crossing in crossings if crossing.source_component == name]
