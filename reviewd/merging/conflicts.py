"""Merges the target into a change that conflicts with it. The models fill in the hunks, and nothing else."""

from pydantic import Field

from reviewd.agents.interface import SubmitTool
from reviewd.engine.answers import ModelAnswer
from reviewd.errors import Cause, Failure
from reviewd.git.tree import Tree
from reviewd.merging import fixes, proposals, rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.hunks import MARKER, ConflictedFile, ConflictHunk
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.merging.proposals import LeftToAuthor, ProposerAndCritic
from reviewd.merging.rules import MergeCandidate
from reviewd.posting.draft import paragraphs
from reviewd.posting.escaping import code, defuse

MOST_TIMES = 3
MOST_HUNKS = 10
MOST_CHARS = 20_000
SPARE_LINES = 3
"""How much longer than both sides together a resolution may be."""
CONTEXT_LINES = 8


class ResolvedHunk(ModelAnswer):
    id: str
    text: str = Field(description="The whole lines that replace the conflict, with their indentation. May be empty.")


class Resolution(ModelAnswer):
    reason: str = Field(description="What each side meant and how both are kept, or else why they cannot be.")
    sure: bool = Field(description="False leaves the conflict to the author.")
    hunks: list[ResolvedHunk] = []


RESOLUTION = SubmitTool("submit_resolution", "Hand in the text for each conflict. This ends your work.", Resolution)


def resolve(context: OperatorContext, case: MergeCandidate, tip: str, paths: list[str]) -> str | None:
    about, target = f"{case.about} conflict", case.change.target
    waiting = f"waits for its author: it conflicts with {target}"
    if context.journal.get(OperatorAction.TO_AUTHOR, about):
        return waiting
    if context.journal.get(OperatorAction.RESOLVE, case.about):
        return "waits for the forge to show the resolution of its conflict"
    reasons = [f"It conflicts with {target} in {rules.some(paths)}."]
    entry = context.entry(
        OperatorAction.RESOLVE, case.about, "conflict resolved", reasons=reasons, before=tip, **case.fields
    )
    try:
        _check_standing(context, case)
        conflict = _Conflict(context, case, tip)
        if context.dry:
            context.begin(entry)
            return None
        return _push(context, case, conflict.resolved(entry))
    except LeftToAuthor as doubt:
        ask = f"**Back to you:** this conflicts with {code(target)} in {rules.some(list(map(code, paths)))}."
        comment = paragraphs(f"{ask} Please merge or rebase.", f"Why it was left: {defuse(str(doubt))}")
        summary, reasons = "conflict left to its author", [*reasons, str(doubt)]
        context.note(OperatorAction.TO_AUTHOR, about, summary, reasons=reasons, comment=comment, **case.fields)
        return waiting


def settle(context: OperatorContext, entry: JournalEntry) -> None:
    (branch,) = entry.names
    pushed = context.target_branch.remote_tip(branch) and context.target_branch.contains(
        context.target_branch.fetch_branch(branch), entry.commit
    )
    context.finish(entry, ActionState.DONE if pushed else ActionState.VOID)


def _check_standing(context: OperatorContext, case: MergeCandidate) -> None:
    if not context.policy.resolve_conflicts:
        raise LeftToAuthor("Resolving conflicts is switched off for this repository.")
    if case.change.from_fork:
        raise LeftToAuthor("Its branch is in a fork.")
    if fixes.is_fix(context, case.change.number):
        raise LeftToAuthor("It is itself a model's work.")
    if len(context.journal.done(OperatorAction.RESOLVE, case.change.number)) >= MOST_TIMES:
        raise LeftToAuthor(f"Its conflicts have been resolved {MOST_TIMES} times already.")


def _push(context: OperatorContext, case: MergeCandidate, entry: JournalEntry) -> str | None:
    branch, head = case.change.branch, case.change.head
    # A push to a branch that has been deleted, or taken back to an earlier commit, would succeed.
    if not (there := context.target_branch.remote_tip(branch)):
        raise LeftToAuthor("It has no branch in this repository.")
    if there != head:
        return "changed at the last moment, and was not pushed to"
    context.begin(entry := entry.but(names=[branch]))
    try:
        context.target_branch.push(entry.commit, branch)
    except Failure as failure:
        if failure.cause is not Cause.GIT:
            raise
        settle(context, entry)
        if context.target_branch.remote_tip(branch) == head:
            raise LeftToAuthor("The forge refused the push.") from None
        return "changed at the last moment"
    context.finish(entry)
    context.wake_daemon()
    return None


class _Conflict:
    def __init__(self, context: OperatorContext, case: MergeCandidate, tip: str) -> None:
        """Raises `LeftToAuthor` unless it is a small conflict of text, in files that are reviewed."""
        self.context, self.change, self.tip = context, case.change, tip
        target_branch, head = context.target_branch, case.change.head
        self.tree, paths = target_branch.mirror.merge(head, tip, "merge.conflictStyle=diff3")
        self.marked = target_branch.between(tip, target_branch.mirror.commit_tree(self.tree, head, tip))
        texts = proposals.editable(self.marked, sorted(paths))
        sides = [Tree(target_branch.mirror, commit).entries for commit in (head, tip)]
        for path in texts:
            if not all(path in side for side in sides) or sides[0][path].mode != sides[1][path].mode:
                raise LeftToAuthor(f"{path} conflicts in more than its text.")
        proposals.check_reviewable(context, self.marked, texts)
        self.files = [ConflictedFile.parse(path, text, head, tip) for path, text in texts.items()]
        hunks = [hunk for file in self.files for hunk in file.hunks]
        if not 0 < len(hunks) <= MOST_HUNKS or sum(len(hunk.sides) for hunk in hunks) > MOST_CHARS:
            raise LeftToAuthor("The conflict is too large.")
        self.hunks = {f"H{number}": hunk for number, hunk in enumerate(hunks, 1)}
        for hunk in hunks:
            # In its place, because a secret may be known only by the lines around it.
            proposals.check_text(hunk.path, "\n".join(self._lines(hunk, hunk.line, hunk.last_line)))

    def resolved(self, entry: JournalEntry) -> JournalEntry:
        target_branch, change, pair = (
            self.context.target_branch,
            self.change,
            ProposerAndCritic(self.context, self.change),
        )
        material = self._material()
        proposal = pair.propose("conflict", self.marked, RESOLUTION, **material)
        texts = self._checked(proposal)
        by_hunk = {self.hunks[name]: text for name, text in texts.items()}
        files = {file.path: file.resolved(by_hunk[hunk] for hunk in file.hunks) for file in self.files}
        tree = target_branch.rewritten(self.tree, files)
        if target_branch.changed(self.tree, tree) != files.keys():
            raise LeftToAuthor("The resolution would change more than the conflicted files.")
        message = f"Merge {change.target} into {change.branch}\n\nreviewd resolved the conflicts. {pair.credit}"
        commit = target_branch.commit(tree, [change.head, self.tip], message, entry.at)
        agreed = pair.second("conflict", target_branch.between(self.tip, commit), texts=texts, **material)
        opening = f"**Resolved the conflict** with {code(change.target)} in {rules.some(list(map(code, files)))}"
        comment = paragraphs(
            f"{opening}, as merge commit {commit}. Pull before you push. It is reviewed again before it can merge.",
            defuse(proposal.reason),
            defuse(pair.credit),
        )
        return entry.but(commit=commit, comment=comment, reasons=[*entry.reasons, proposal.reason, f"Critic: {agreed}"])

    def _checked(self, proposal: Resolution) -> dict[str, str]:
        if not proposal.sure:
            raise LeftToAuthor(proposal.reason or "The model was not sure.")
        texts = {each.id.strip().upper(): each.text for each in proposal.hunks}
        if texts.keys() != self.hunks.keys() or len(texts) != len(proposal.hunks):
            raise LeftToAuthor("The model did not answer each conflict exactly once.")
        for name, text in texts.items():
            hunk = self.hunks[name]
            proposals.check_text(hunk.path, text)
            if MARKER.search(text):
                raise LeftToAuthor(f"The model left conflict markers in {hunk.path}.")
            both = hunk.change + hunk.target
            if len(text.splitlines()) > both.count("\n") + SPARE_LINES or len(text) > len(both) + 120 * SPARE_LINES:
                raise LeftToAuthor(f"The model wrote more in {hunk.path} than both sides had.")
        return texts

    def _material(self) -> dict[str, object]:
        mirror, head = self.context.target_branch.mirror, self.change.head
        paths = [f":(literal){file.path}" for file in self.files]
        log = mirror.text("log", "-10", "--no-merges", "--format=%h %s%n%b", f"{head}..{self.tip}", "--", *paths)
        around = {
            name: (
                self._lines(hunk, hunk.line - CONTEXT_LINES, hunk.line - 1),
                self._lines(hunk, hunk.last_line + 1, hunk.last_line + CONTEXT_LINES),
            )
            for name, hunk in self.hunks.items()
        }
        return {"hunks": self.hunks, "around": around, "log": self.marked.redact("", log)}

    def _lines(self, hunk: ConflictHunk, first: int, last: int) -> list[str]:
        return list((self.marked.lines(hunk.path) or [])[max(first, 1) - 1 : last])
