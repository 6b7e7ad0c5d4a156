"""The week's spend, speed and findings. They are for information, and do not affect the health status."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time, timedelta
from statistics import median
from zlib import crc32

from reviewd.artifacts import Artifacts
from reviewd.errors import Failure
from reviewd.healthcheck import spending
from reviewd.healthcheck.evidence import WEEK, HealthEvidence
from reviewd.healthcheck.words import counted, lasting
from reviewd.records.health import SpotCheck, WeekFigures
from reviewd.records.outcome import Outcome


def of(evidence: HealthEvidence) -> WeekFigures | None:
    """Returns the figures, or None if the stores cannot be read, which the checks report."""
    try:
        return _figures(evidence)
    except OSError:
        return None


def in_words(figures: WeekFigures) -> Iterator[tuple[str, str]]:
    """Yields the label and the text of each figure that is known."""
    tokens = f", and {figures.unpriced_tokens:,} tokens at an unknown price" if figures.unpriced_tokens else ""
    yield "Spend", f"${figures.usd:,.2f}{tokens}; ${figures.usd_today:,.2f} today"
    yield "Reviews", counted(figures.reviews, "round")
    if figures.median_seconds_to_page is not None:
        usual = lasting(timedelta(seconds=figures.median_seconds_to_page))
        longest = lasting(timedelta(seconds=figures.longest_seconds_to_page or 0))
        yield "Push to page", f"{usual} at the median, {longest} at most"
    if judged := figures.findings_kept + figures.findings_dropped:
        yield "Findings kept", f"{figures.findings_kept} of the {judged} that you kept or dropped"


def _figures(evidence: HealthEvidence) -> WeekFigures:
    spend = spending.breakdown(evidence)
    today = str(evidence.now.astimezone().date())
    reviews = [outcome for outcome in evidence.reviews if outcome.at > evidence.now - WEEK]
    waits = [outcome.waited for outcome in reviews if outcome.waited is not None]
    kept, dropped = _judged(evidence, reviews)
    return WeekFigures(
        reviews=len(reviews),
        usd_today=sum(day.usd for day in spend.days if day.name == today),
        usd=round(sum(day.usd for day in spend.days), 4),
        unpriced_tokens=sum(day.unpriced_tokens for day in spend.days),
        median_seconds_to_page=median(waits) if waits else None,
        longest_seconds_to_page=max(waits, default=None),
        findings_kept=kept,
        findings_dropped=dropped,
        spot_check=_spot_check(evidence),
        spend=spend,
    )


def _judged(evidence: HealthEvidence, reviews: list[Outcome]) -> tuple[int, int]:
    """How many of the models' findings the person kept, and how many they dropped."""
    latest = {each.key: each.round for each in reversed(reviews) if each.key and each.round}
    dropped: list[bool] = []
    for key, round in latest.items():
        with suppress(Failure):
            judgments = Artifacts(evidence.home)[key].state(round).judgments
            dropped += [judgment.is_dropped for id, judgment in judgments.items() if id.startswith("F")]
    return dropped.count(False), dropped.count(True)


def _spot_check(evidence: HealthEvidence) -> SpotCheck | None:
    """Picks one of last week's reviews at random. The choice stays the same from Monday to Sunday."""
    today = evidence.now.astimezone().date()
    monday = datetime.combine(today - timedelta(days=today.weekday()), time()).astimezone()
    candidates = [
        SpotCheck(key=outcome.key, round=outcome.round)
        for outcome in evidence.reviews
        if outcome.key and outcome.round and outcome.tally and monday - WEEK <= outcome.at < monday
    ]
    return min(candidates, key=lambda spot: crc32(f"{monday.date()} {spot}".encode()), default=None)
