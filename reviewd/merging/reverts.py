"""Finds which of the operator's merges were reverted, and pauses merging if too many were."""

import re

from reviewd.merging import figures
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import JournalEntry, OperatorAction


def check_reverts(context: OperatorContext) -> None:
    """Journals new reverts, and pauses if their rate is above `max_revert_rate`."""
    journal = context.journal
    now = context.clock()
    for merge in journal.done(OperatorAction.MERGE):
        recent = now - merge.at < figures.WINDOW
        if (
            recent
            and not journal.get(OperatorAction.REVERT, merge.commit)
            and (evidence := _revert_evidence(context, merge))
        ):
            fields = {"number": merge.number, "title": merge.title, "commit": merge.commit}
            context.record_once(OperatorAction.REVERT, merge.commit, "was reverted", reasons=[evidence], **fields)
    tally = figures.of(journal, now)
    limit = context.policy.max_revert_rate
    if (tally.revert_rate or 0) > limit:
        # Keyed by the last revert, so that after the person resumes, only a further revert pauses again.
        about = f"reverts {journal.done(OperatorAction.REVERT)[-1].commit}"
        why = f"{tally.reverted} of the last {figures.WINDOW.days} days' {tally.merged} merges were reverted"
        reasons = [f"{why}, and the limit is {limit:.0%}."]
        context.record_once(
            OperatorAction.PAUSE, about, "merging is paused: too much was reverted", reasons=reasons, alarming=True
        )


def _revert_evidence(context: OperatorContext, merge: JournalEntry) -> str | None:
    """Returns the evidence that a merge was reverted, or None.

    That is a commit message as git and the forges write for a revert, or all of the merge's files being as they
    were before it.
    """
    target_branch = context.target_branch
    tip = target_branch.tip
    if tip == merge.commit:
        return None
    for commit in (merge.commit, merge.head):
        target_branch.ensure_fetched(commit)
    merged_commits = target_branch.mirror.text("rev-list", merge.commit, merge.head, f"^{merge.before}").split()
    by_id = r"(?i)\breverts commit ([0-9a-f]{7,64})\b"
    by_name = (
        rf"(?im)\breverts (?:{re.escape(context.controls.name)})?#{merge.number}\b|/revert-{merge.number}-"
        rf'|^Revert "{re.escape(merge.title)} \(#{merge.number}\)"'
    )
    log = target_branch.mirror.text("log", "-z", "--no-show-signature", "--format=%h %B", tip, f"^{merge.commit}")
    for commit, _, message in (row.partition(" ") for row in log.split("\0")):
        named = any(full.startswith(short) for short in re.findall(by_id, message) for full in merged_commits)
        if named or re.search(by_name, message):
            return f"By {commit}."
    touched = target_branch.changed(merge.before, merge.commit)
    if touched and touched.isdisjoint(target_branch.changed(merge.before, tip)):
        return "Every file that it changed is as it was before."
    return None
