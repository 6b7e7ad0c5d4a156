"""One deployment for whatever has merged since the last. If it is in doubt whether one ran, it is not run again."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from reviewd import agents
from reviewd.agents.endpoint import USUAL_KEYS
from reviewd.errors import Cause, Failure, Pause
from reviewd.forges import tokens
from reviewd.merging import landing, rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.records.change import CiState
from reviewd.signals import redact

LAST_LINES = 5

_FORGE_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN")
_TURNED_AWAY = (Cause.RATE_LIMITED, Cause.BAD_TOKEN)


def deploy(context: OperatorContext) -> str | None:
    """Returns what a deployment that is due waits for."""
    policy, since = context.policy, context.journal.since_last(OperatorAction.DEPLOY)
    merges = [entry for entry in since if entry.owes_deployment and entry.state is ActionState.DONE]
    if not (policy.deploys and merges):
        return None
    if any(pause.about.startswith(landing.TREE) for pause in context.journal.pauses):
        return "deploying is paused"
    tip = context.target_branch.tip if context.dry else context.target_branch.fetch()
    if policy.deploy_on_green and (not merges[-1].commit or context.ci(tip) is not CiState.PASSING):
        return _waiting(context, merges, tip)
    reasons = [f"For {rules.some([f'#{merge.number}' for merge in merges])}."]
    done = f"dispatched {policy.deploy_workflow} for" if policy.deploy_workflow else "deployed"
    entry = context.entry(OperatorAction.DEPLOY, merges[-1].about, f"{done} {tip[:7]}", commit=tip, reasons=reasons)
    entry = entry.but(
        number=merges[-1].number, comment=f"**{done.partition(' ')[0].capitalize()}**: {tip}. {reasons[0]}"
    )
    if context.begin(entry):
        _trigger(context, entry, merges)
    return None


def settle(context: OperatorContext, entry: JournalEntry) -> None:
    why = "It was begun, and how it ended is not known. It is not run again: see whether it went out."
    summary = f"the deployment of {entry.commit[:7]} is in doubt"
    context.finish(entry.but(summary=summary, reasons=[*entry.reasons, why], alarming=True), ActionState.FAILED)


def _waiting(context: OperatorContext, merges: list[JournalEntry], tip: str) -> str:
    waiting = f"the deployment waits for CI to pass on {context.target_branch.name}"
    if context.overdue(merges[0]):
        none = "CI has given no result there. If it runs only on pull requests, set deploy_on_green = false."
        reasons = [none] if context.ci(tip) is None else []
        context.note(OperatorAction.TO_PERSON, f"{merges[0].commit} undeployed", waiting, reasons=reasons)
    return waiting


def _trigger(context: OperatorContext, entry: JournalEntry, merges: list[JournalEntry]) -> None:
    try:
        if workflow := context.policy.deploy_workflow:
            context.controls.dispatch(workflow, context.target_branch.name)
        else:
            _run(context, entry.commit, merges)
    except Pause as pause:
        if pause.cause in _TURNED_AWAY:
            context.finish(entry, ActionState.VOID)
        else:
            settle(context, entry)
        raise
    except (Failure, OSError) as failure:
        summary, reasons = f"the deployment of {entry.commit[:7]} failed", str(failure).splitlines()
        context.finish(entry.but(summary=summary, reasons=entry.reasons + reasons, alarming=True), ActionState.FAILED)
    else:
        context.finish(entry)


def _run(context: OperatorContext, commit: str, merges: list[JournalEntry]) -> None:
    """In a session of its own and with its output in a file, so that it outlives an operator that is stopped."""
    command, log = context.policy.deploy_command, context.journal.folder / "deploy.log"
    assert command
    environment = _without_keys(context) | {
        "REVIEWD_REPO": context.controls.name,
        "REVIEWD_BRANCH": context.target_branch.name,
        "REVIEWD_COMMIT": commit,
        "REVIEWD_PULLS": " ".join(str(merge.number) for merge in merges),
    }
    log.unlink(missing_ok=True)
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=Path.home(),
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        code = process.wait(context.policy.deploy_timeout.total_seconds())
    except subprocess.TimeoutExpired:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        raise Failure(f"The command outran deploy_timeout, and was killed. Its output is in {log}.") from None
    if code:
        last = redact("", log.read_text(errors="replace")[-100_000:]).splitlines()[-LAST_LINES:]
        raise Failure("\n".join([f"The command exited with {code}. Its output is in {log}.", *(x[:200] for x in last)]))


def _without_keys(context: OperatorContext) -> dict[str, str]:
    """The operator's environment, less every key of reviewd's, under whatever other name it is set too."""
    settings = context.settings
    usual = (name for source in settings.sources for name in tokens.variables(source))
    names = {*settings.named_variables(), *agents.variables(settings), *usual, *_FORGE_TOKENS, *USUAL_KEYS.values()}
    keys = {os.environ.get(name, "").strip() for name in names if not name.endswith(("_URL", "_HOST", "_DIR", "_HOME"))}
    keys = {key for key in (*keys, context.controls.reader.token.value) if key and len(key) >= 8}
    return {name: text for name, text in os.environ.items() if name not in names and not any(k in text for k in keys)}
