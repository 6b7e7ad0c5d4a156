"""The health page: every check with its evidence and its fix, and a week of outcomes for each stage."""

from starlette.responses import Response

from reviewd import healthcheck
from reviewd.healthcheck import figures, week, words
from reviewd.inbox.screen import Screen, ScreenRequest

screen = Screen()


@screen.get("/health")
def health(visit: ScreenRequest) -> Response:
    context = visit.context
    report = healthcheck.report(context.home, context.settings, context.clock)
    visit.inbox.health_cache.store(report)
    return visit.render(
        "health.html",
        report=report,
        figures=list(figures.in_words(report.figures)) if report.figures else [],
        gaps=[words.absence(gap, report.at) for gap in reversed(report.gaps)],
        days=week.days(report.at),
        strips=week.strips(context.outcomes, report),
    )
