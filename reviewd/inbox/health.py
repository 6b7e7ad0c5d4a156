"""The health page: every check with its evidence and its fix, and a week of outcomes for each stage."""

from starlette.responses import Response

from reviewd import healthcheck
from reviewd.healthcheck import checkup, figures, spending, week, words
from reviewd.inbox.front import EmptyForm
from reviewd.inbox.screen import Screen, ScreenRequest, Toast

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
        spend=spending.tables(report.figures.spend) if report.figures else {},
        gaps=[words.absence(gap, report.at) for gap in reversed(report.gaps)],
        days=week.days(report.at),
        strips=week.strips(context.outcomes, report),
    )


@screen.post("/health/check", EmptyForm)
def check_again(visit: ScreenRequest, _: EmptyForm) -> Toast:
    context = visit.context
    checkup.check_again(context.home, context.settings, context.clock)
    visit.inbox.health_cache.store(healthcheck.report(context.home, context.settings, context.clock))
    return Toast(message="Checked. The sources are being read, and paused reviews are being retried.")
