"""Builds a set from past reviews. Its labels are the findings that the person kept or added in a first round."""

from contextlib import suppress

from reviewd.artifacts import Artifacts, ChangeStore
from reviewd.errors import Failure
from reviewd.evaluation.cases import EvalCase, ExpectedFinding, LabelLocation, target
from reviewd.git.mirror import Mirror
from reviewd.home import Home
from reviewd.records.finding import Finding


def cases(home: Home) -> list[EvalCase]:
    """Returns a case for each change on whose first review the person made a call, if its mirror still has the head."""
    found: list[EvalCase] = []
    for change_store in Artifacts(home):
        with suppress(Failure):
            found += filter(None, [_case(home, change_store)])
    return found


def _case(home: Home, change_store: ChangeStore) -> EvalCase | None:
    if not change_store.decisions():
        return None
    review = next((review for review in change_store.readable_reviews() if review.reviewed), None)
    if not review or not (state := change_store.state(review.round)).call:
        return None
    mirror = Mirror.path_of(home.repos, review.change.repo.url)
    if not mirror.exists() or not Mirror(mirror).commit(review.head):
        return None
    # As in a post, a folded finding counts only if they chose to keep it.
    labels = [_label(finding) for finding in state.findings if state.is_kept(finding.id) or not finding.folded]
    change = review.change.but(repo=review.change.repo.but(url=str(mirror)), fork_point=review.base)
    return EvalCase(review.key, labels, lambda folder: [target(change)])


def _label(finding: Finding) -> ExpectedFinding:
    place = LabelLocation(
        path=finding.path, side=finding.side, start=finding.line, end=finding.end_line or finding.line
    )
    return ExpectedFinding(places=[place], text=f"{finding.title} {finding.body}")
