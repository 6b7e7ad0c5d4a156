"""The atlas as a page: its shaded map and its sentences. The inbox serves it, and `reviewd atlas --open` saves it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from reviewd.atlas.drift import BoundaryTrend
from reviewd.atlas.report import Atlas, AtlasCommit, AtlasComponent
from reviewd.inbox import words
from reviewd.pages.system_map import DrawnMap, Highlight, MapArrow, Tone, draw_map
from reviewd.pages.templating import environment
from reviewd.pages.words import count
from reviewd.records.changemap import Mark
from reviewd.storage import slug

MOST_ARROWS = 8
OPEN_UP_TO = 40
TREND_WIDTH = 120
TREND_HEIGHT = 22


@dataclass(frozen=True)
class AtlasView:
    atlas: Atlas
    now: datetime

    @cached_property
    def commits(self) -> dict[str, AtlasCommit]:
        return {commit.id: commit for commit in self.atlas.commits}

    @property
    def period(self) -> str:
        """Completes "3 commits landed"."""
        atlas = self.atlas
        if atlas.since_last_look:
            return f"since you last looked, on {atlas.since.astimezone():%Y-%m-%d at %H:%M}"
        days, rest = divmod(round((self.now - atlas.since).total_seconds() / 60), 24 * 60)
        if days > 0 and not rest:
            return f"in the last {count(days, 'day')}"
        return f"since {atlas.since.astimezone():%Y-%m-%d at %H:%M}"

    @property
    def headline(self) -> str:
        atlas = self.atlas
        if not atlas.tip:
            return "No history has been read."
        if not atlas.commits:
            # The time matters: it is all that tells a quiet week from a branch that was not fetched.
            as_of = f", as of {atlas.fetched_at.astimezone():%Y-%m-%d %H:%M}" if atlas.fetched_at else ""
            return f"No commit landed {self.period}{as_of}."
        landed = f"{count(len(atlas.commits), 'commit')} landed {self.period}."
        if not atlas.unread:
            return f"{landed} You have read them, or caught up with their components."
        unread_in = sum(bool(component.unread) for component in atlas.components)
        where = f", in {count(unread_in, 'component')}" if unread_in else ""
        return f"{landed} {len(atlas.unread):,} unread{where}."

    @property
    def not_examined(self) -> str:
        """A sentence on the files whose contracts could not be read, if there are any."""
        commits = [commit for commit in self.atlas.commits if commit.not_examined]
        if not commits:
            return ""
        subjects = list(dict.fromkeys(subject for commit in commits for subject in commit.not_examined))
        others = f", and {len(subjects) - 1:,} more" if len(subjects) > 1 else ""
        return f"Not examined, in {count(len(commits), 'commit')}: {subjects[0]}{others}."

    @cached_property
    def arrows(self) -> list[MapArrow]:
        """The broken boundaries, and then the new dependencies, cycles first."""
        arrows: dict[tuple[str, str], MapArrow] = {}
        violations = (crossing for trend in self.atlas.boundaries for crossing in trend.violations)
        broken = Counter((crossing.source_component, crossing.target_component) for crossing in violations)
        for (source, target), number in broken.most_common():
            description = f"{count(number, 'import')} from {source} to {target}, across a boundary"
            arrows[source, target] = MapArrow(source, target, Tone.ALARM, description)
        links = [link for commit in self.atlas.commits for link in commit.dependencies if link.change is Mark.ADDED]
        for link in sorted(links, key=lambda link: (not link.new_cycle, link.types_only)):
            tone = Tone.CYCLE if link.new_cycle else Tone.ADDED
            arrow = MapArrow(link.source, link.target, tone, f"{link.source} now imports {link.target}")
            arrows.setdefault((link.source, link.target), arrow)
        on_map = {component.name for component in self.atlas.components}
        return [arrow for ends, arrow in arrows.items() if on_map.issuperset(ends)]

    @property
    def arrows_not_drawn(self) -> int:
        return len(self.arrows[MOST_ARROWS:])

    @property
    def map(self) -> DrawnMap:
        drawn = self.arrows[:MOST_ARROWS]
        highlights = {end: Highlight(Tone.UNCHANGED) for arrow in drawn for end in (arrow.source, arrow.target)}
        most_unread = max((len(component.unread) for component in self.atlas.components), default=0)
        for component in self.atlas.changed_components:
            highlights[component.name] = _shade(component, most_unread)
        return draw_map(self.atlas.groups, highlights, drawn, OPEN_UP_TO)

    def describe_trend(self, trend: BoundaryTrend) -> str:
        violations = count(len(trend.violations), "violation") if trend.violations else "no violation"
        growth = trend.counts[-1] - trend.counts[0]
        scope = "" if self.atlas.complete else " in the commits read so far"
        if growth:
            return f"{violations}, {'up' if growth > 0 else 'down'} from {trend.counts[0]:,}{scope}"
        return f"{violations}, unchanged{scope}" if trend.violations else violations

    def trend_points(self, trend: BoundaryTrend) -> str:
        """Returns the points of a line that shows the number of violations after each commit."""
        counts = trend.counts if len(trend.counts) > 1 else trend.counts * 2
        step = TREND_WIDTH / (len(counts) - 1)
        scale = TREND_HEIGHT / max(*counts, 1)
        return " ".join(
            f"{index * step:.1f},{TREND_HEIGHT - number * scale:.1f}" for index, number in enumerate(counts)
        )

    def as_file(self) -> str:
        """Returns a page that needs no server, and so has no buttons."""
        templates = environment(__package__)
        templates.filters |= words.FILTERS | {"slug": slug}
        return templates.get_template("atlas_file.html").render(view=self)


def _shade(component: AtlasComponent, most_unread: int) -> Highlight:
    """The shade is relative to the busiest component, but one or two commits are never dark."""
    unread = len(component.unread)
    if not unread:
        return Highlight(Tone.REMOVED if component.removed else Tone.UNCHANGED, "read", component.name)
    tone = Tone.UNREAD_FEW
    if unread >= max(most_unread / 2, 5):
        tone = Tone.UNREAD_MANY
    elif unread >= max(most_unread / 6, 3):
        tone = Tone.UNREAD_SOME
    return Highlight(tone, "removed" if component.removed else f"{unread:,} unread", component.name)
