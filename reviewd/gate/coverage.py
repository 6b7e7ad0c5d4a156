"""Checks that accepted rulings cover every commit from the target to a head."""

from reviewd.artifacts import Artifacts
from reviewd.artifacts.index import index_of
from reviewd.forges.clone import Clone
from reviewd.gate.objections import blocking_findings
from reviewd.gate.results import CommitResults, Ruling
from reviewd.home import Home


class RulingCoverage:
    """Follows rulings down from a head: each must start on the target, or at a commit that is itself accepted."""

    def __init__(self, home: Home, clone: Clone, target: str, target_name: str) -> None:
        self._home = home
        self._clone = clone
        self._target = target
        self._target_name = target_name

    def missing(self, commit: str) -> list[str]:
        """Returns the reasons why `commit` is not covered, each with the command to run."""
        rulings = CommitResults(self._home, commit).rulings()
        if not rulings:
            return ["It has no verdict. Run: reviewd gate review"]
        if objections := self._standing_objections(commit, rulings):
            return [f"It was rejected. {' '.join(objections)} Commit a fix, then run: reviewd gate review"]
        accepted = [ruling for ruling in rulings if not ruling.objections]
        if any(self._starts_on_covered_commit(ruling) for ruling in accepted):
            return []
        base = accepted[0].base
        below = CommitResults(self._home, base).rulings()
        why = "was rejected" if self._standing_objections(base, below) else "has no accepting verdict"
        return [
            f"Its verdict starts at {base[:12]}, and what lies between {self._target_name} and that commit {why}."
            f" Run: reviewd gate review --base {self._target_name}"
        ]

    def _starts_on_covered_commit(self, ruling: Ruling) -> bool:
        start = ruling.base if self._clone.commit(ruling.base) else ruling.target
        if start is None or not self._clone.commit(start):
            return False
        return self._clone.contains(self._target, start) or not self.missing(start)

    def _standing_objections(self, commit: str, rulings: list[Ruling]) -> list[str]:
        """Returns the objections of the commit's rulings, and the blockers of any review of it since."""
        if not rulings:
            return []
        # A rejection against too old a base also judged work that is on the target already.
        relevant = [ruling for ruling in rulings if not self._starts_too_early(ruling, commit)] or rulings
        objections = [objection for ruling in relevant for objection in ruling.objections]
        ruled_rounds = {(ruling.key, ruling.round) for ruling in rulings}
        first_ruled_at = min(ruling.at for ruling in relevant)
        for key, entry in index_of(self._home).entries().items():
            is_later_review = entry.finished_at >= first_ruled_at and (key, entry.round) not in ruled_rounds
            if entry.head == commit and is_later_review:
                objections += blocking_findings(Artifacts(self._home)[key].state())
        return objections

    def _starts_too_early(self, ruling: Ruling, commit: str) -> bool:
        if not self._clone.commit(ruling.base):
            return False
        fork_points = [point for point in self._clone.merge_bases(self._target, commit) if point != commit]
        return any(point != ruling.base and self._clone.contains(point, ruling.base) for point in fork_points)
