"""Handles a merge that broke CI: opens a pull request if the fix is mechanical, and otherwise tells the author."""

import re
from collections.abc import Iterator
from contextlib import suppress

from pydantic import Field

from reviewd import signals
from reviewd.agents.interface import SubmitTool
from reviewd.engine.answers import ModelAnswer
from reviewd.engine.prompt_diff import PromptDiff, pack
from reviewd.errors import Cause, Failure, Pause
from reviewd.forges.client import RequestRefused
from reviewd.forges.writers.controls.interface import RunsHidden
from reviewd.git.workspace import Workspace
from reviewd.merging import proposals, rules, watching
from reviewd.merging.context import OperatorContext, with_signature
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.merging.proposals import LeftToAuthor, ProposerAndCritic
from reviewd.posting.draft import paragraphs
from reviewd.posting.escaping import code, defuse
from reviewd.records.change import Change

MAX_FILES = 5
MAX_LINES = 40
MAX_LOGS = 3
LOG_CHARS = 8_000
DIFF_CHARS = 20_000

_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_ERROR = re.compile(r"(?m)^(?:##\[error\]|::error\b|.*❌  Failure - ).*")
_SILENCES = re.compile(
    r"noqa|type: *ignore|nolint|nosec|pragma: no cover|pylint: *disable|eslint-disable"
    r"|@ts-(?:ignore|expect-error|nocheck)|#\[(?:allow|ignore)|@(?:SuppressWarnings|Disabled|Ignore)\b"
    r"|\.(?:skip|skipif|xfail|Skip|only)\b|\bx(?:it|describe)\("
)
_CLOSES = re.compile(r"(?i)\b(?:clos|fix|resolv|reopen)\w*(?=:?\s+\S*[#!/]\d)")


class FileEdit(ModelAnswer):
    path: str
    old: str = Field(description="Whole lines that occur exactly once in the file, without their numbers.")
    new: str = Field(description="The lines that replace them.")


class Repair(ModelAnswer):
    cause: str = Field(description="Why CI fails, in one to three sentences for the author. Markdown.")
    mechanical: bool = Field(description="False leaves it to the author.")
    edits: list[FileEdit] = []


REPAIR = SubmitTool(
    "submit_repair", "Hand in the cause and, if it is mechanical, the edits. This ends your work.", Repair
)


def is_fix(context: OperatorContext, number: int | None) -> bool:
    """Returns whether the operator itself opened this pull request as a fix."""
    return any(entry.opened == number for entry in context.journal.done(OperatorAction.FIX))


def unhandled_failures(context: OperatorContext) -> list[JournalEntry]:
    """Returns the current CI failures that have not yet led to a fix or a message."""
    answers = (OperatorAction.FIX, OperatorAction.TO_AUTHOR, OperatorAction.TO_PERSON)
    return [
        red
        for red in watching.current_failures(context)
        if not any(context.journal.get(act, red.commit) for act in answers)
    ]


def handle_failure(context: OperatorContext, red: JournalEntry) -> None:
    """Opens a fix for one CI failure, or hands the failure to the author or the person."""
    assert red.number
    fields = {"number": red.number, "title": red.title}
    if is_fix(context, red.number):
        reasons = [*red.reasons, "It was itself a fix, and a fix never gets another."]
        return context.record_once(
            OperatorAction.TO_PERSON, red.commit, "CI is yours to fix", reasons=reasons, alarming=True, **fields
        )
    entry = context.new_entry(
        OperatorAction.FIX, red.commit, "fix opened", reasons=red.reasons, before=context.target_branch.tip, **fields
    )
    try:
        if not context.policy.fix_ci:
            raise LeftToAuthor("Fixing CI is switched off for this repository.")
        if not context.dry:
            entry = _propose_fix(context, red, entry)
        if context.begin(entry):
            reconcile(context, entry)
    except LeftToAuthor as reason:
        _leave_to_author(context, red, str(reason))
    return None


def reconcile(context: OperatorContext, entry: JournalEntry) -> None:
    """Pushes the fix and opens its pull request, unless that exists. It is safe to call again after a crash."""
    branch = f"reviewd/fix-{entry.number}-{entry.about[:7]}"
    target = context.target_branch.name
    try:
        if not (number := context.controls.find_pull(branch, target)):
            context.target_branch.push(entry.commit, branch)
            number = context.controls.open_pull(branch, target, _title(entry), with_signature(entry, entry.body))
    except Failure as failure:
        if isinstance(failure, Pause) or not (isinstance(failure, RequestRefused) or failure.cause is Cause.GIT):
            raise
        red = context.journal.get(OperatorAction.RED, entry.about)
        assert red
        _leave_to_author(context, red, "The forge refused the pull request with a fix.")
        context.finish(entry, ActionState.VOID)
        raise
    comment = f"**CI fails** on {code(target)} since this was merged. The failure looks mechanical: #{number} fixes it."
    context.finish(entry.but(summary=f"fix opened as #{number}", opened=number, comment=comment))
    context.wake_daemon()


def _title(entry: JournalEntry) -> str:
    return f"Fix CI after #{entry.number}"


def _leave_to_author(context: OperatorContext, red: JournalEntry, why: str) -> None:
    failing = rules.join_names(list(map(code, red.names)))
    opening = f"**CI fails** on {code(context.target_branch.name)} since this was merged as {red.commit}: {failing}."
    comment = paragraphs(f"{opening} Please fix it, or revert.", *red.reasons[1:], defuse(why))
    fields = {"number": red.number, "title": red.title, "reasons": [*red.reasons, why], "comment": comment}
    context.record_once(OperatorAction.TO_AUTHOR, red.commit, "failure of CI left to its author", **fields)


def _propose_fix(context: OperatorContext, red: JournalEntry, entry: JournalEntry) -> JournalEntry:
    """Has the models write a fix, and returns `entry` with its commit and description. Nothing is pushed."""
    assert red.number
    target_branch = context.target_branch
    tip = entry.before
    if not (logs := dict(_failure_logs(context, red))):
        raise LeftToAuthor("CI gives no log that reviewd can read.")
    change = context.controls.reader.change(context.controls.name, red.number)
    merges = context.journal.done(OperatorAction.MERGE, red.number)
    merge = next(merge for merge in merges if merge.commit == red.commit)
    pair = ProposerAndCritic(context, change)
    merged_since = target_branch.between(merge.before, tip)
    material = {
        "logs": logs,
        "merged": _diff(target_branch.between(merge.before, merge.commit)),
        "later": tip != red.commit,
    }
    repair = pair.propose("repair", merged_since, REPAIR, most_files=MAX_FILES, most_lines=MAX_LINES, **material)
    if not (repair.mechanical and repair.edits):
        raise LeftToAuthor(f"It does not look mechanical. A model's reading: {repair.cause}")
    tree = target_branch.write_tree(tip, _apply_edits(merged_since, repair.edits))
    commit = target_branch.commit(tree, [tip], f"{_title(entry)}\n\nOpened by reviewd. {pair.credit}", entry.at)
    fix = target_branch.between(tip, commit)
    _check_fix(context, fix, change)
    agreed = pair.confirm("repair", fix, fix=_diff(fix), **material)
    failing = rules.join_names(list(map(code, red.names)))
    # A zero-width space after words like "fixes" keeps the forge from closing the issues that the text names.
    cause = _CLOSES.sub("\\g<0>\u200b", defuse(repair.cause))
    body = paragraphs(f"Since #{red.number} was merged, CI fails: {failing}.", cause, defuse(pair.credit))
    return entry.but(commit=commit, body=body, reasons=[*entry.reasons, repair.cause, f"Critic: {agreed}"])


def _failure_logs(context: OperatorContext, red: JournalEntry) -> Iterator[tuple[str, str]]:
    """Yields (name, log) for the failed Actions jobs, or else for the failing checks' own descriptions."""
    logs = []
    with suppress(RunsHidden):
        runs = [run for run in context.controls.runs_on(red.commit) if run.failed]
        logs = [pair for run in runs[:MAX_LOGS] for pair in context.controls.logs(run, failed_only=True).items()]
    logs = logs or [
        (result.name, result.detail) for result in context.failing_checks(red.commit) if result.name in red.names
    ]
    nonempty = [(name, log) for name, log in logs if log.strip()]
    for name, log in nonempty[:MAX_LOGS]:
        # What follows the last error is only clean-up.
        end = max((match.end() for match in _ERROR.finditer(log)), default=len(log))
        tail = _COLOUR.sub("", log[:end][-10 * LOG_CHARS :])
        # Secrets are masked before the final cut, which could leave part of one unrecognisable.
        yield name, signals.redact("", tail)[-LOG_CHARS:]


def _diff(workspace: Workspace) -> object:
    return pack((PromptDiff.whole(file, []) for file in workspace.files), DIFF_CHARS)


def _apply_edits(workspace: Workspace, edits: list[FileEdit]) -> dict[str, str]:
    """Returns the new text of each edited file, or raises `LeftToAuthor` if an edit cannot be applied."""
    paths = {edit.path.removeprefix("./") for edit in edits}
    if len(paths) > MAX_FILES:
        raise LeftToAuthor("The fix that was proposed is too large to be mechanical.")
    texts = proposals.read_editable(workspace, sorted(paths))
    for edit in edits:
        path = edit.path.removeprefix("./")
        text = texts[path]
        old, new = edit.old, edit.new
        if "\r\n" in text:
            old = re.sub(r"\r?\n", "\r\n", old)
            new = re.sub(r"\r?\n", "\r\n", new)
        proposals.check_text(path, f"{old}\n{new}")
        if not old or text.count(old) != 1:
            raise LeftToAuthor(f"The fix that was proposed does not fit {path}.")
        texts[path] = text.replace(old, new)
    return texts


def _check_fix(context: OperatorContext, fix: Workspace, change: Change) -> None:
    """Raises `LeftToAuthor` unless the fix is small, will be reviewed, raises no signal and silences no check."""
    if not 0 < sum(file.added + file.removed for file in fix.files) <= MAX_LINES:
        raise LeftToAuthor("The fix that was proposed is empty, or too large to be mechanical.")
    proposals.check_reviewable(context, fix, [file.path for file in fix.files])
    if raised := signals.scan(fix, change.but(title="", description="", labels=[]), context.settings.checks):
        raise LeftToAuthor(f"The fix that was proposed raises a machine check. {rules.describe_signal(raised[0])}")
    for file in fix.files:
        added = sum(len(_SILENCES.findall(line.text)) for line in file.lines() if line.mark == "+")
        removed = sum(len(_SILENCES.findall(line.text)) for line in file.lines() if line.mark == "-")
        if added > removed:
            raise LeftToAuthor(f"The fix that was proposed would silence a check in {file.path}.")
