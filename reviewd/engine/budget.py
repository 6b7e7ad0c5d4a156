"""The one budget that all passes of a round share, over all attempts at that round."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from reviewd.agents.interface import BudgetTaken
from reviewd.errors import Cause, Pause
from reviewd.outcomes.spend import Allowance, Spend
from reviewd.records import Record
from reviewd.records.usage import Usage
from reviewd.storage import write_atomically

SUBMISSION_SHARE = 0.05
"""Is held for each unfinished pass, however much it has spent, so that it can still submit what it has."""
MAX_SUBMISSION_SHARES = 0.25


class RoundSpending(Record):
    """The calls of each pass so far. It is stored with the round's checkpoints."""

    format: int = 1
    calls: dict[str, list[Usage]] = {}


class RoundBudget:
    """Passes draw on the cap as they need it, except for what is held for the others that have not finished.

    `floors` gives the share of the cap that each role is sure of, with the roles in order of priority.
    """

    def __init__(self, floors: Mapping[str, float], file: Path | None) -> None:
        self._floors = dict(floors)
        self._file = file
        self._calls = {role: list(calls) for role, calls in _read_spending(file).calls.items()}
        self._submission_share = min(SUBMISSION_SHARE, MAX_SUBMISSION_SHARES / len(floors))
        # For each call under way: the most that it can cost, and what it has cost so far.
        self._ceilings: dict[str, Usage] = {}
        self._reported: dict[str, Usage] = {}
        self._finished: set[str] = set()
        self._interrupted: set[str] = set()
        self._changed = threading.Condition()

    def spent_by(self, role: str) -> Usage:
        return sum(self._calls.get(role, []), Usage())

    def finish(self, role: str) -> None:
        """Releases what is held for a pass."""
        with self._changed:
            self._finished.add(role)
            self._changed.notify_all()

    def interrupt(self, role: str) -> None:
        """Notes that a pass has stopped until the round's next attempt. What is held for it stays held."""
        with self._changed:
            self._interrupted.add(role)
            self._changed.notify_all()

    def wait_for_earlier_passes(self, role: str) -> bool:
        """Waits until the passes of higher priority have finished. Returns False if they already had."""
        roles = list(self._floors)
        earlier = set(roles[: roles.index(role)])
        with self._changed:
            if earlier <= self._finished:
                return False
            self._changed.wait_for(lambda: earlier <= self._finished | self._interrupted)
            if not earlier <= self._finished:
                raise Pause(f"The {role} pass waits for budget that another pass holds.", cause=Cause.OTHER)
        return True

    def fits(self, role: str, estimate: Usage, cap: float, *, at_worst: bool = False) -> bool:
        """Returns whether a role may spend the estimate. `cap` is in the estimate's unit: USD, or else tokens.

        The calls that others have under way count with their cost so far, or `at_worst` with their ceilings.
        """

        def amount(*usages: Usage) -> float:
            spend = Spend.of(usages)
            return spend.unpriced_tokens if estimate.usd is None else spend.usd

        with self._changed:
            total = amount(estimate, *self._calls.get(role, []))
            for other in (self._floors.keys() | self._calls.keys()) - {role}:
                spent = amount(*self._calls.get(other, []))
                if other in self._finished or other not in self._floors:
                    total += spent
                    continue
                needed = amount(self._reported.get(other, Usage())) + self._submission_share * cap
                if at_worst and other in self._ceilings:
                    needed = max(needed, amount(self._ceilings[other]))
                total += max(spent + needed, self._floors[other] * cap)
        return round(total, 9) <= cap

    def begin_call(self, role: str, estimate: Usage, cap: float, *, is_soft: bool) -> None:
        """Waits until the calls under way could all reach their ceilings within the cap."""
        with self._changed:
            self._changed.wait_for(lambda: not self._ceilings or self.fits(role, estimate, cap, at_worst=True))
            if not self.fits(role, estimate, cap):
                raise BudgetTaken
            if not is_soft:
                self._ceilings[role] = estimate

    def report(self, role: str, usage: Usage) -> None:
        with self._changed:
            self._reported[role] = usage
            self._save()

    def end_call(self, role: str) -> None:
        with self._changed:
            self._ceilings.pop(role, None)
            usage = self._reported.pop(role, Usage())
            if usage.tokens:
                self._calls.setdefault(role, []).append(usage)
            self._changed.notify_all()

    def _save(self) -> None:
        if not self._file:
            return
        calls = {role: list(calls) for role, calls in self._calls.items()}
        for role, usage in self._reported.items():
            calls.setdefault(role, []).append(usage)
        with suppress(OSError):  # A full disk must not discard a reply that has been paid for.
            write_atomically(self._file, RoundSpending(calls=calls).model_dump_json())


class PassMeter:
    """The meter of one pass. The round's budget decides, and the allowance writes the day's ledger."""

    def __init__(self, role: str, budget: RoundBudget, allowance: Allowance, share: float) -> None:
        self._role = role
        self._budget = budget
        self._allowance = allowance
        self._usable_share = share

    @property
    def spent(self) -> Usage:
        return self._budget.spent_by(self._role)

    def check(self) -> None:
        """Raises `Cancelled` if the round is no longer wanted."""
        self._allowance.check()

    def affords(self, estimate: Usage) -> bool:
        return self._budget.fits(self._role, estimate, self._cap(estimate))

    def wait_for_budget(self) -> bool:
        return self._budget.wait_for_earlier_passes(self._role)

    @contextmanager
    def holding_back(self, share: float) -> Iterator[None]:
        """Keeps a share of the cap for this pass's next task."""
        before = self._usable_share
        self._usable_share = before * (1 - share)
        try:
            yield
        finally:
            self._usable_share = before

    @contextmanager
    def charge(self, estimate: Usage, *, is_soft: bool = False) -> Iterator[Callable[[Usage], None]]:
        self._budget.begin_call(self._role, estimate, self._cap(estimate), is_soft=is_soft)
        try:
            with self._allowance.charge(estimate) as report_to_ledger:

                def report(usage: Usage) -> None:
                    report_to_ledger(usage)
                    self._budget.report(self._role, usage)

                yield report
        finally:
            self._budget.end_call(self._role)

    def _cap(self, estimate: Usage) -> float:
        caps = self._allowance.budget
        return self._usable_share * (caps.tokens_per_review if estimate.usd is None else caps.per_review)


def _read_spending(file: Path | None) -> RoundSpending:
    if file:
        with suppress(FileNotFoundError, ValidationError):
            return RoundSpending.model_validate_json(file.read_bytes())
    return RoundSpending()
