"""Which of the operator's merges were taken back. Too many, and it stops merging."""

import re

from reviewd.merging import figures
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import JournalEntry, OperatorAction


def look(context: OperatorContext) -> None:
    journal, now = context.journal, context.clock()
    for merge in journal.done(OperatorAction.MERGE):
        recent = now - merge.at < figures.WINDOW
        if recent and not journal.get(OperatorAction.REVERT, merge.commit) and (how := _reverted(context, merge)):
            fields = {"number": merge.number, "title": merge.title, "commit": merge.commit}
            context.note(OperatorAction.REVERT, merge.commit, "was reverted", reasons=[how], **fields)
    tally, limit = figures.of(journal, now), context.policy.max_revert_rate
    if (tally.revert_rate or 0) > limit:
        # Named for the last revert, so that after the person resumes it takes another to pause again.
        about = f"reverts {journal.done(OperatorAction.REVERT)[-1].commit}"
        why = f"{tally.reverted} of the last {figures.WINDOW.days} days' {tally.merged} merges were reverted"
        reasons = [f"{why}, and the limit is {limit:.0%}."]
        context.note(
            OperatorAction.PAUSE, about, "merging is paused: too much was reverted", reasons=reasons, alarming=True
        )


def _reverted(context: OperatorContext, merge: JournalEntry) -> str | None:
    """By the words that git and the forges write, or by the files being as they were."""
    target_branch, tip = context.target_branch, context.target_branch.tip
    if tip == merge.commit:
        return None
    for commit in (merge.commit, merge.head):
        target_branch.obtain(commit)
    own = target_branch.mirror.text("rev-list", merge.commit, merge.head, f"^{merge.before}").split()
    by_id = r"(?i)\breverts commit ([0-9a-f]{7,64})\b"
    by_name = (
        rf"(?im)\breverts (?:{re.escape(context.controls.name)})?#{merge.number}\b|/revert-{merge.number}-"
        rf'|^Revert "{re.escape(merge.title)} \(#{merge.number}\)"'
    )
    log = target_branch.mirror.text("log", "-z", "--no-show-signature", "--format=%h %B", tip, f"^{merge.commit}")
    for commit, _, message in (row.partition(" ") for row in log.split("\0")):
        named = any(each.startswith(short) for short in re.findall(by_id, message) for each in own)
        if named or re.search(by_name, message):
            return f"By {commit}."
    touched = target_branch.changed(merge.before, merge.commit)
    if touched and touched.isdisjoint(target_branch.changed(merge.before, tip)):
        return "Every file that it changed is as it was before."
    return None
