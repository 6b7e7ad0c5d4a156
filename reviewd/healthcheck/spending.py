"""Breaks the week's spend down by day, repository, role and change."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache

from reviewd.artifacts import Artifacts
from reviewd.errors import Failure
from reviewd.healthcheck.evidence import WEEK, HealthEvidence
from reviewd.outcomes.spend import Charge, Ledger, Spend
from reviewd.records.health import SpendBreakdown, SpendRow

MOST_EXPENSIVE = 10
NO_REPOSITORY = "no repository"

_CHANGE_KEY = re.compile(r"(?P<repo>[^#@]+/[^#@]+)[#@]")


def breakdown(evidence: HealthEvidence) -> SpendBreakdown:
    ledger = Ledger(evidence.home, lambda: evidence.now)
    days = [ledger.today() - timedelta(days=back) for back in range(WEEK.days)]
    charges_by_day = {day: ledger.charges(day) for day in days}
    charges = [charge for of_day in charges_by_day.values() for charge in of_day]
    artifacts = Artifacts(evidence.home)

    @cache
    def repository(key: str) -> str:
        if match := _CHANGE_KEY.match(key):
            return match["repo"]
        with suppress(Failure):  # The key of a range of commits is a hash.
            if review := artifacts[key].latest():
                return review.change.repo.key
        return NO_REPOSITORY

    on_changes = [charge for charge in charges if repository(charge.key) != NO_REPOSITORY]
    return SpendBreakdown(
        days=[_row(str(day), of_day) for day, of_day in charges_by_day.items() if of_day],
        repositories=_grouped(charges, lambda charge: repository(charge.key)),
        roles=_grouped(charges, lambda charge: charge.role),
        dearest=_grouped(on_changes, lambda charge: charge.key)[:MOST_EXPENSIVE],
    )


def tables(spend: SpendBreakdown) -> dict[str, list[SpendRow]]:
    """Returns the rows under each heading, as the terminal and the inbox show them."""
    return {
        "By day": spend.days,
        "By repository": spend.repositories,
        "By role": spend.roles,
        "The dearest reviews": spend.dearest,
    }


def _grouped(charges: list[Charge], name_of: Callable[[Charge], str]) -> list[SpendRow]:
    """Returns a row for each name, the most expensive first."""
    groups = defaultdict(list)
    for charge in charges:
        groups[name_of(charge)].append(charge)
    rows = (_row(name, group) for name, group in groups.items())
    return sorted(rows, key=lambda row: (-row.usd, -row.unpriced_tokens, row.name))


def _row(name: str, charges: list[Charge]) -> SpendRow:
    spend = Spend.of(charge.usage for charge in charges)
    return SpendRow(name=name, usd=round(spend.usd, 4), unpriced_tokens=spend.unpriced_tokens)
