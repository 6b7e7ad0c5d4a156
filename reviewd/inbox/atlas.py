"""The atlas: one page for each repository."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import timedelta

from starlette.responses import Response

from reviewd.artifacts.index import index_of
from reviewd.atlas.chart import ActiveComponent, Atlas, chart
from reviewd.changemap.graphs import Graph
from reviewd.errors import Cause, Misuse
from reviewd.inbox.screen import Screen, ScreenRequest
from reviewd.pages.diagrams.picture import Arrow, Box, BoxShape, Picture
from reviewd.records.changemap import Dependency, Mark
from reviewd.storage import slug

SPANS = (7, 30)
MOST_BUSY = 12
MOST_NEW = 8
MOST_BOXES = 16

screen = Screen("Atlas", "/atlas", key="a")


@screen.get("/atlas")
def atlas(visit: ScreenRequest) -> Response:
    entries = sorted(index_of(visit.context.home).entries().values(), key=lambda each: each.finished_at, reverse=True)
    repos = {each.change.repo.key: each.change.repo for each in entries}
    wanted = visit.query.get("repo") or next(iter(repos), None)
    if wanted is None:
        return visit.render("atlas.html", chart=None)
    if wanted not in repos:
        raise Misuse("No change of that repository has been mapped.", cause=Cause.NOT_FOUND)
    days = next((span for span in SPANS if str(span) == visit.query.get("days")), SPANS[0])
    drawn = chart(visit.context.home, repos[wanted], visit.now - timedelta(days=days))
    drawing = picture(drawn)
    known = {each.name for each in drawn.structure.components if not each.test}
    busy = {region.name for region in drawn.regions}
    return visit.render(
        "atlas.html",
        chart=drawn,
        picture=drawing,
        hidden=len((known | busy) - {box.id for box in drawing.boxes}),
        link=lambda box: f"#{slug(box.id)}" if box.id in busy else None,
        anchor=slug,
        repos=sorted(repos.values(), key=lambda repo: repo.key),
        days=days,
        spans=SPANS,
    )


def picture(chart: Atlas) -> Picture:
    """The busiest components and the ends of new dependencies, then the most connected of the quiet ones."""
    regions = {region.name: region for region in chart.regions}
    new = [each.dependency for each in chart.new[:MOST_NEW]]
    shown = dict.fromkeys([*list(regions)[:MOST_BUSY], *(name for each in new for name in (each.source, each.target))])
    tests = {each.name for each in chart.structure.components if each.test}
    links = [each for each in chart.structure.dependencies if not tests & {each.source, each.target}]
    weight = Counter(name for each in links if not each.types_only for name in (each.source, each.target))
    quiet = [name for name, _ in weight.most_common() if name not in shown]
    shown |= dict.fromkeys(quiet[: max(MOST_BOXES - len(shown), 0)])
    arrows = [
        Arrow(each.source, each.target, Mark.ADDED, _news(each, merged=news.merged), alarming=each.new_cycle)
        for each, news in zip(new, chart.new, strict=False)
    ]
    taken = {(arrow.source, arrow.target) for arrow in arrows}
    arrows += [arrow for arrow in _backbone(shown, links) if (arrow.source, arrow.target) not in taken]
    return Picture([_box(name, regions.get(name)) for name in shown], arrows)


def _news(dependency: Dependency, *, merged: bool) -> str:
    return ("new cycle" if dependency.new_cycle else "new") + ("" if merged else ", if merged")


def _backbone(shown: Collection[str], links: Sequence[Dependency]) -> list[Arrow]:
    """Each component's strongest link out and its strongest link in, unless others imply it. All would be a thicket."""
    inner = [each for each in links if each.source in shown and each.target in shown]
    inner.sort(key=lambda each: (not each.types_only, each.imports, each.source, each.target))
    strongest = [*{each.source: each for each in inner}.values(), *{each.target: each for each in inner}.values()]
    mutual = {(each.source, each.target) for each in inner if not each.types_only}
    kept = list({frozenset((each.source, each.target)): (each.source, each.target) for each in strongest}.values())
    for link in list(kept):
        if link[1] in Graph(other for other in kept if other != link).reachable_from([link[0]]):
            kept.remove(link)
    return [Arrow(source, target, both_ways=(target, source) in mutual) for source, target in kept]


def _box(name: str, region: ActiveComponent | None) -> Box:
    if region is None:
        return Box(name, name, shape=BoxShape.COMPONENT)
    counts = {"merged": len(region.merged), "open": len(region.passages) - len(region.merged)}
    below = " · ".join(f"{number} {word}" for word, number in counts.items() if number)
    return Box(name, name, Mark.CHANGED, BoxShape.COMPONENT, above="not read" if region.unread else "", below=below)
