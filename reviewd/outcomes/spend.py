"""Records what models cost. A call's estimate is logged before it is made, so a kill cannot hide what was spent."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Self

from reviewd.clock import Clock, now
from reviewd.config.models import Budget
from reviewd.errors import Cause, Pause
from reviewd.home import Home
from reviewd.records import Record
from reviewd.records.usage import Usage
from reviewd.storage import append_line, locked, read_lines

KEPT_DAYS = 90
LONGEST_CALL = timedelta(minutes=30)
"""A reservation older than this was left by a process that was killed."""


class Charge(Record):
    """One call to a model. It is logged with its estimate, and again under the same id with its real usage."""

    format: int = 1
    id: str
    at: datetime
    key: str
    role: str
    usage: Usage
    settled: bool = False


@dataclass(frozen=True)
class Spend:
    """What counts against the caps: money where the price is known, and tokens where it is not."""

    usd: float = 0
    unpriced_tokens: int = 0

    @classmethod
    def of(cls, usages: Iterable[Usage]) -> Self:
        usages = list(usages)
        usd = sum(usage.usd or 0 for usage in usages)
        return cls(usd, sum(usage.tokens for usage in usages if usage.usd is None))

    def has_room(self, estimate: Usage, *, usd: float, tokens: float) -> bool:
        if estimate.usd is None:
            return self.unpriced_tokens + estimate.tokens <= tokens
        return round(self.usd + estimate.usd, 9) <= usd


class Ledger:
    """The log of all calls, with a file for each local day. It is safe across threads and processes."""

    def __init__(self, home: Home, clock: Clock = now) -> None:
        self._folder = home.runs / "spend"
        self._clock = clock

    def today(self) -> date:
        return _local_day(self._clock())

    def charges(self, day: date) -> list[Charge]:
        """Returns the last record of each call on that day."""
        return list({charge.id: charge for charge in Charge.from_log(read_lines(self._log(day)))}.values())

    def spent(self, day: date | None = None) -> Spend:
        """Returns what was spent today, or on the day given. Calls that have not ended count at their estimates."""
        return Spend.of(charge.usage for charge in self.charges(day or self.today()))

    def reserve(self, estimate: Usage, budget: Budget, *, key: str, role: str) -> Charge:
        """Raises `Pause` if the day's cap has no room for the estimate."""
        charge = Charge(id=uuid.uuid4().hex, at=self._clock(), key=key, role=role, usage=estimate)
        with locked(self._folder):
            earlier = self.charges(_local_day(charge.at))
            if not _fits(charge, earlier, budget):
                raise _day_cap_pause(charge, earlier, budget)
            self._append(charge)
        return charge

    def settle(self, charge: Charge, usage: Usage) -> None:
        # On a full disk the estimate stands, and an answer that has been paid for is not thrown away.
        with suppress(OSError), locked(self._folder):
            self._append(charge.but(usage=usage, settled=True))

    def prune(self) -> None:
        """Deletes the oldest logs. It goes by count and not by date, so that a jump of the clock erases nothing."""
        for log in sorted(self._folder.glob("*.jsonl"), key=lambda path: path.stat().st_mtime)[:-KEPT_DAYS]:
            log.unlink()

    def _append(self, charge: Charge) -> None:
        append_line(self._log(_local_day(charge.at)), charge.model_dump_json())

    def _log(self, day: date) -> Path:
        return self._folder / f"{day}.jsonl"


class Allowance:
    """The meter of one role: it writes the role's calls to the ledger, and allows a share of a review's cap."""

    def __init__(
        self,
        ledger: Ledger,
        budget: Budget,
        *,
        key: str,
        role: str,
        share: float = 1.0,
        check: Callable[[], None] = lambda: None,
    ) -> None:
        self._ledger = ledger
        self.budget = budget
        self._key = key
        self._role = role
        self._share = share
        self.check = check
        self._usages: list[Usage] = []

    @property
    def spent(self) -> Usage:
        return sum(self._usages, Usage())

    def affords(self, estimate: Usage) -> bool:
        usd = self.budget.per_review * self._share
        tokens = self.budget.tokens_per_review * self._share
        return Spend.of(self._usages).has_room(estimate, usd=usd, tokens=tokens)

    def wait_for_budget(self) -> bool:
        """Returns False, because no other work holds any of this share."""
        return False

    @contextmanager
    def charge(self, estimate: Usage, *, is_soft: bool = False) -> Iterator[Callable[[Usage], None]]:
        """A call that reports nothing costs its estimate, unless it failed: an outage must not use up the day."""
        self.check()
        charge = self._ledger.reserve(estimate, self.budget, key=self._key, role=self._role)
        reported: list[Usage] = []
        unreported = estimate
        try:
            yield reported.append
        except Exception:
            unreported = Usage()
            raise
        finally:
            usage = reported[-1] if reported else unreported
            self._usages.append(usage)
            self._ledger.settle(charge, usage)


def _local_day(moment: datetime) -> date:
    return moment.astimezone().date()


def _fits(charge: Charge, earlier: Iterable[Charge], budget: Budget) -> bool:
    spend = Spend.of(call.usage for call in earlier)
    return spend.has_room(charge.usage, usd=budget.per_day, tokens=budget.tokens_per_day)


def _day_cap_pause(charge: Charge, earlier: list[Charge], budget: Budget) -> Pause:
    spend = Spend.of(call.usage for call in earlier)
    if charge.usage.usd is None:
        setting = "tokens_per_day"
        cap = f"{budget.tokens_per_day:,} tokens"
        used = f"{spend.unpriced_tokens:,} are"
    else:
        setting = "per_day"
        cap = f"${budget.per_day:,.2f}"
        used = f"${spend.usd:,.2f} is"
    message = f"Today's cap of {cap} has no room for another call: {used} spent or reserved."
    # Estimates are generous, so there may be room as soon as the calls that are under way have ended.
    ended = [call for call in earlier if call.settled or charge.at - call.at > LONGEST_CALL]
    if _fits(charge, ended, budget):
        return Pause(message, fix="Work goes on in a minute.", cause=Cause.DAY_CAP, retry_after=timedelta(minutes=1))
    midnight = datetime.combine(_local_day(charge.at) + timedelta(days=1), time()).astimezone()
    fix = f"Work goes on after midnight, or when you raise budget.{setting}."
    return Pause(message, fix=fix, cause=Cause.DAY_CAP, retry_after=midnight - charge.at)
