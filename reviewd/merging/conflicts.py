"""Resolves a change's conflicts by merging the target into it. Models write only the text of the conflicting hunks."""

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

MAX_TIMES = 3
MAX_HUNKS = 10
MAX_CHARS = 20_000
SPARE_LINES = 3
"""How many more lines than both sides together a resolution may have."""
CONTEXT_LINES = 8


class ResolvedHunk(ModelAnswer):
    id: str
    text: str = Field(description="The whole lines that replace the conflict, with their indentation. May be empty.")


class Resolution(ModelAnswer):
    reason: str = Field(description="What each side meant and how both are kept, or else why they cannot be.")
    sure: bool = Field(description="False leaves the conflict to the author.")
    hunks: list[ResolvedHunk] = []


RESOLUTION = SubmitTool("submit_resolution", "Hand in the text for each conflict. This ends your work.", Resolution)


def resolve(context: OperatorContext, candidate: MergeCandidate, tip: str, paths: list[str]) -> str | None:
    """Resolves the conflicts and pushes the result, or asks the author to.

    Returns what the change waits for, if anything.
    """
    about = f"{candidate.about} conflict"
    target = candidate.change.target
    waiting = f"waits for its author: it conflicts with {target}"
    if context.journal.get(OperatorAction.TO_AUTHOR, about):
        return waiting
    if context.journal.get(OperatorAction.RESOLVE, candidate.about):
        return "waits for the forge to show the resolution of its conflict"
    reasons = [f"It conflicts with {target} in {rules.join_names(paths)}."]
    entry = context.new_entry(
        OperatorAction.RESOLVE, candidate.about, "conflict resolved", reasons=reasons, before=tip, **candidate.fields
    )
    try:
        _check_allowed(context, candidate)
        conflict = _Conflict(context, candidate, tip)
        if context.dry:
            context.begin(entry)
            return None
        return _push(context, candidate, conflict.resolve(entry))
    except LeftToAuthor as reason:
        ask = f"**Back to you:** this conflicts with {code(target)} in {rules.join_names(list(map(code, paths)))}."
        comment = paragraphs(f"{ask} Please merge or rebase.", f"Why it was left: {defuse(str(reason))}")
        context.record_once(
            OperatorAction.TO_AUTHOR,
            about,
            "conflict left to its author",
            reasons=[*reasons, str(reason)],
            comment=comment,
            **candidate.fields,
        )
        return waiting


def reconcile(context: OperatorContext, entry: JournalEntry) -> None:
    """Finishes the journal entry of an interrupted push, by checking whether the commit is on the branch."""
    (branch,) = entry.names
    git = context.target_branch
    pushed = git.remote_tip(branch) and git.contains(git.fetch_branch(branch), entry.commit)
    context.finish(entry, ActionState.DONE if pushed else ActionState.VOID)


def _check_allowed(context: OperatorContext, candidate: MergeCandidate) -> None:
    """Raises `LeftToAuthor` if the operator may not resolve this change's conflicts."""
    if not context.policy.resolve_conflicts:
        raise LeftToAuthor("Resolving conflicts is switched off for this repository.")
    if candidate.change.from_fork:
        raise LeftToAuthor("Its branch is in a fork.")
    if fixes.is_fix(context, candidate.change.number):
        raise LeftToAuthor("It is itself a model's work.")
    if len(context.journal.done(OperatorAction.RESOLVE, candidate.change.number)) >= MAX_TIMES:
        raise LeftToAuthor(f"Its conflicts have been resolved {MAX_TIMES} times already.")


def _push(context: OperatorContext, candidate: MergeCandidate, entry: JournalEntry) -> str | None:
    branch = candidate.change.branch
    head = candidate.change.head
    # Checked first, because a push would recreate a deleted branch, or undo a reset to an earlier commit.
    if not (remote_head := context.target_branch.remote_tip(branch)):
        raise LeftToAuthor("It has no branch in this repository.")
    if remote_head != head:
        return "changed at the last moment, and was not pushed to"
    entry = entry.but(names=[branch])
    context.begin(entry)
    try:
        context.target_branch.push(entry.commit, branch)
    except Failure as failure:
        if failure.cause is not Cause.GIT:
            raise
        reconcile(context, entry)
        if context.target_branch.remote_tip(branch) == head:
            raise LeftToAuthor("The forge refused the push.") from None
        return "changed at the last moment"
    context.finish(entry)
    context.wake_daemon()
    return None


class _Conflict:
    """The conflicts between a change and the tip of its target."""

    def __init__(self, context: OperatorContext, candidate: MergeCandidate, tip: str) -> None:
        """Raises `LeftToAuthor` unless the conflict is small, textual, and in files that are reviewed."""
        self.context = context
        self.change = candidate.change
        self.tip = tip
        target_branch = context.target_branch
        head = candidate.change.head
        self.tree, paths = target_branch.mirror.merge(head, tip, "merge.conflictStyle=diff3")
        self.with_markers = target_branch.between(tip, target_branch.mirror.commit_tree(self.tree, head, tip))
        texts = proposals.read_editable(self.with_markers, sorted(paths))
        ours = Tree(target_branch.mirror, head).entries
        theirs = Tree(target_branch.mirror, tip).entries
        for path in texts:
            if path not in ours or path not in theirs or ours[path].mode != theirs[path].mode:
                raise LeftToAuthor(f"{path} conflicts in more than its text.")
        proposals.check_reviewable(context, self.with_markers, texts)
        self.files = [ConflictedFile.parse(path, text, head, tip) for path, text in texts.items()]
        hunks = [hunk for file in self.files for hunk in file.hunks]
        if not 0 < len(hunks) <= MAX_HUNKS or sum(len(hunk.sides) for hunk in hunks) > MAX_CHARS:
            raise LeftToAuthor("The conflict is too large.")
        self.hunks = {f"H{number}": hunk for number, hunk in enumerate(hunks, 1)}
        for hunk in hunks:
            # The whole hunk is checked, because a secret may be recognisable only by the lines around it.
            proposals.check_text(hunk.path, "\n".join(self._lines(hunk, hunk.line, hunk.last_line)))

    def resolve(self, entry: JournalEntry) -> JournalEntry:
        """Has the models resolve the conflicts, and returns `entry` with the merge commit. Nothing is pushed."""
        target_branch = self.context.target_branch
        change = self.change
        pair = ProposerAndCritic(self.context, change)
        material = self._material()
        proposal = pair.propose("conflict", self.with_markers, RESOLUTION, **material)
        texts = self._validate(proposal)
        by_hunk = {self.hunks[name]: text for name, text in texts.items()}
        files = {file.path: file.resolved(by_hunk[hunk] for hunk in file.hunks) for file in self.files}
        tree = target_branch.write_tree(self.tree, files)
        if target_branch.changed(self.tree, tree) != files.keys():
            raise LeftToAuthor("The resolution would change more than the conflicted files.")
        message = f"Merge {change.target} into {change.branch}\n\nreviewd resolved the conflicts. {pair.credit}"
        commit = target_branch.commit(tree, [change.head, self.tip], message, entry.at)
        agreed = pair.confirm("conflict", target_branch.between(self.tip, commit), texts=texts, **material)
        opening = f"**Resolved the conflict** with {code(change.target)} in {rules.join_names(list(map(code, files)))}"
        comment = paragraphs(
            f"{opening}, as merge commit {commit}. Pull before you push. It is reviewed again before it can merge.",
            defuse(proposal.reason),
            defuse(pair.credit),
        )
        return entry.but(commit=commit, comment=comment, reasons=[*entry.reasons, proposal.reason, f"Critic: {agreed}"])

    def _validate(self, proposal: Resolution) -> dict[str, str]:
        """Returns the text for each hunk id, or raises `LeftToAuthor` if the proposal cannot be used."""
        if not proposal.sure:
            raise LeftToAuthor(proposal.reason or "The model was not sure.")
        texts = {resolved.id.strip().upper(): resolved.text for resolved in proposal.hunks}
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
        mirror = self.context.target_branch.mirror
        head = self.change.head
        paths = [f":(literal){file.path}" for file in self.files]
        log = mirror.text("log", "-10", "--no-merges", "--format=%h %s%n%b", f"{head}..{self.tip}", "--", *paths)
        around = {
            name: (
                self._lines(hunk, hunk.line - CONTEXT_LINES, hunk.line - 1),
                self._lines(hunk, hunk.last_line + 1, hunk.last_line + CONTEXT_LINES),
            )
            for name, hunk in self.hunks.items()
        }
        return {"hunks": self.hunks, "around": around, "log": self.with_markers.redact("", log)}

    def _lines(self, hunk: ConflictHunk, first: int, last: int) -> list[str]:
        return list((self.with_markers.lines(hunk.path) or [])[max(first, 1) - 1 : last])
