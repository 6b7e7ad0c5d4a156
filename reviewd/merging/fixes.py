"""What follows a merge that turned CI red: a pull request for a mechanical failure, or else a word to the author."""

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
from reviewd.merging.context import OperatorContext, signed
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.merging.proposals import LeftToAuthor, ProposerAndCritic
from reviewd.posting.draft import paragraphs
from reviewd.posting.escaping import code, defuse
from reviewd.records.change import Change

MOST_FILES = 5
MOST_LINES = 40
MOST_LOGS = 3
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
    return any(entry.opened == number for entry in context.journal.done(OperatorAction.FIX))


def unanswered(context: OperatorContext) -> list[JournalEntry]:
    answers = (OperatorAction.FIX, OperatorAction.TO_AUTHOR, OperatorAction.TO_PERSON)
    return [red for red in watching.still_red(context) if not any(context.journal.get(a, red.commit) for a in answers)]


def answer(context: OperatorContext, red: JournalEntry) -> None:
    assert red.number
    fields = {"number": red.number, "title": red.title}
    if is_fix(context, red.number):
        reasons = [*red.reasons, "It was itself a fix, and a fix never gets another."]
        return context.note(
            OperatorAction.TO_PERSON, red.commit, "CI is yours to mend", reasons=reasons, alarming=True, **fields
        )
    entry = context.entry(
        OperatorAction.FIX, red.commit, "fix opened", reasons=red.reasons, before=context.target_branch.tip, **fields
    )
    try:
        if not context.policy.fix_ci:
            raise LeftToAuthor("Fixing CI is switched off for this repository.")
        if context.begin(entry := entry if context.dry else _proposed(context, red, entry)):
            settle(context, entry)
    except LeftToAuthor as doubt:
        _to_author(context, red, str(doubt))
    return None


def settle(context: OperatorContext, entry: JournalEntry) -> None:
    """Each step first looks whether it has been taken."""
    branch, target = f"reviewd/fix-{entry.number}-{entry.about[:7]}", context.target_branch.name
    try:
        if not (number := context.controls.opened(branch, target)):
            context.target_branch.push(entry.commit, branch)
            number = context.controls.open(branch, target, _title(entry), signed(entry, entry.body))
    except Failure as failure:
        if isinstance(failure, Pause) or not (isinstance(failure, RequestRefused) or failure.cause is Cause.GIT):
            raise
        red = context.journal.get(OperatorAction.RED, entry.about)
        assert red
        _to_author(context, red, "The forge refused the pull request with a fix.")
        context.finish(entry, ActionState.VOID)
        raise
    comment = f"**CI fails** on {code(target)} since this was merged. The failure looks mechanical: #{number} mends it."
    context.finish(entry.but(summary=f"fix opened as #{number}", opened=number, comment=comment))
    context.wake_daemon()


def _title(entry: JournalEntry) -> str:
    return f"Mend CI after #{entry.number}"


def _to_author(context: OperatorContext, red: JournalEntry, why: str) -> None:
    failing = rules.some(list(map(code, red.names)))
    opening = f"**CI fails** on {code(context.target_branch.name)} since this was merged as {red.commit}: {failing}."
    comment = paragraphs(f"{opening} Please mend it, or revert.", *red.reasons[1:], defuse(why))
    fields = {"number": red.number, "title": red.title, "reasons": [*red.reasons, why], "comment": comment}
    context.note(OperatorAction.TO_AUTHOR, red.commit, "failure of CI left to its author", **fields)


def _proposed(context: OperatorContext, red: JournalEntry, entry: JournalEntry) -> JournalEntry:
    assert red.number
    target_branch, tip = context.target_branch, entry.before
    if not (logs := dict(_logs(context, red))):
        raise LeftToAuthor("CI gives no log that reviewd can read.")
    change = context.controls.reader.change(context.controls.name, red.number)
    merge = next(each for each in context.journal.done(OperatorAction.MERGE, red.number) if each.commit == red.commit)
    pair, since = ProposerAndCritic(context, change), target_branch.between(merge.before, tip)
    material = {
        "logs": logs,
        "merged": _diff(target_branch.between(merge.before, merge.commit)),
        "later": tip != red.commit,
    }
    repair = pair.propose("repair", since, REPAIR, most_files=MOST_FILES, most_lines=MOST_LINES, **material)
    if not (repair.mechanical and repair.edits):
        raise LeftToAuthor(f"It does not look mechanical. A model's reading: {repair.cause}")
    tree = target_branch.rewritten(tip, _edited(since, repair.edits))
    commit = target_branch.commit(tree, [tip], f"{_title(entry)}\n\nOpened by reviewd. {pair.credit}", entry.at)
    _check(context, fix := target_branch.between(tip, commit), change)
    agreed = pair.second("repair", fix, fix=_diff(fix), **material)
    failing = rules.some(list(map(code, red.names)))
    cause = _CLOSES.sub("\\g<0>\u200b", defuse(repair.cause))  # Or merging the fix would close what it names.
    body = paragraphs(f"Since #{red.number} was merged, CI fails: {failing}.", cause, defuse(pair.credit))
    return entry.but(commit=commit, body=body, reasons=[*entry.reasons, repair.cause, f"Critic: {agreed}"])


def _logs(context: OperatorContext, red: JournalEntry) -> Iterator[tuple[str, str]]:
    """Those of Actions' failed jobs, or else what the failing checks say of themselves."""
    logs = []
    with suppress(RunsHidden):
        runs = [run for run in context.controls.runs_on(red.commit) if run.failed]
        logs = [pair for run in runs[:MOST_LOGS] for pair in context.controls.logs(run, failed_only=True).items()]
    logs = logs or [(result.name, result.detail) for result in context.failing(red.commit) if result.name in red.names]
    for name, log in [pair for pair in logs if pair[1].strip()][:MOST_LOGS]:
        # After the last error comes only the clearing up. A secret is masked before a cut could disguise it.
        end = max((match.end() for match in _ERROR.finditer(log)), default=len(log))
        yield name, signals.redact("", _COLOUR.sub("", log[:end][-10 * LOG_CHARS :]))[-LOG_CHARS:]


def _diff(workspace: Workspace) -> object:
    return pack((PromptDiff.whole(file, []) for file in workspace.files), DIFF_CHARS)


def _edited(workspace: Workspace, edits: list[FileEdit]) -> dict[str, str]:
    if len(paths := {edit.path.removeprefix("./") for edit in edits}) > MOST_FILES:
        raise LeftToAuthor("The fix that was proposed is too large to be mechanical.")
    texts = proposals.editable(workspace, sorted(paths))
    for edit in edits:
        text = texts[path := edit.path.removeprefix("./")]
        old, new = (re.sub(r"\r?\n", "\r\n", each) if "\r\n" in text else each for each in (edit.old, edit.new))
        proposals.check_text(path, f"{old}\n{new}")
        if not old or text.count(old) != 1:
            raise LeftToAuthor(f"The fix that was proposed does not fit {path}.")
        texts[path] = text.replace(old, new)
    return texts


def _check(context: OperatorContext, fix: Workspace, change: Change) -> None:
    if not 0 < sum(file.added + file.removed for file in fix.files) <= MOST_LINES:
        raise LeftToAuthor("The fix that was proposed is empty, or too large to be mechanical.")
    proposals.check_reviewable(context, fix, [file.path for file in fix.files])
    if raised := signals.scan(fix, change.but(title="", description="", labels=[]), context.settings.checks):
        raise LeftToAuthor(f"The fix that was proposed raises a machine check. {rules.described(raised[0])}")
    for file in fix.files:
        added, removed = (
            sum(len(_SILENCES.findall(each.text)) for each in file.lines() if each.mark == m) for m in "+-"
        )
        if added > removed:
            raise LeftToAuthor(f"The fix that was proposed would silence a check in {file.path}.")
