"""Deploys once for all merges since the last deployment. A deployment whose result is unknown is not repeated."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from reviewd import agents
from reviewd.errors import Cause, Failure, Pause
from reviewd.forges import tokens
from reviewd.merging import landing, rules
from reviewd.merging.context import OperatorContext
from reviewd.merging.journal import ActionState, JournalEntry, OperatorAction
from reviewd.records.change import CiState
from reviewd.signals import redact

LAST_LINES = 5

_FORGE_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN")
_NOT_STARTED = (Cause.RATE_LIMITED, Cause.BAD_TOKEN)


def deploy(context: OperatorContext) -> str | None:
    """Deploys if a deployment is due. Returns what it waits for, if it cannot run yet."""
    policy = context.policy
    since = context.journal.since_last(OperatorAction.DEPLOY)
    merges = [entry for entry in since if entry.owes_deployment and entry.state is ActionState.DONE]
    if not (policy.deploys and merges):
        return None
    if any(pause.about.startswith(landing.TREE) for pause in context.journal.pauses):
        return "deploying is paused"
    tip = context.target_branch.tip if context.dry else context.target_branch.fetch()
    if policy.deploy_on_green and (not merges[-1].commit or context.ci_state(tip) is not CiState.PASSING):
        return _report_waiting(context, merges, tip)
    numbers = [f"#{merge.number}" for merge in merges]
    reasons = [f"For {rules.join_names(numbers)}."]
    done = f"dispatched {policy.deploy_workflow} for" if policy.deploy_workflow else "deployed"
    entry = context.new_entry(OperatorAction.DEPLOY, merges[-1].about, f"{done} {tip[:7]}", commit=tip, reasons=reasons)
    heading = "Dispatched" if policy.deploy_workflow else "Deployed"
    entry = entry.but(number=merges[-1].number, comment=f"**{heading}**: {tip}. {reasons[0]}")
    if context.begin(entry):
        _trigger(context, entry, merges)
    return None


def reconcile(context: OperatorContext, entry: JournalEntry) -> None:
    """Marks an interrupted deployment as failed, and tells the person to check it."""
    why = "It was begun, and how it ended is not known. It is not run again: see whether it went out."
    summary = f"the deployment of {entry.commit[:7]} is in doubt"
    context.finish(entry.but(summary=summary, reasons=[*entry.reasons, why], alarming=True), ActionState.FAILED)


def _report_waiting(context: OperatorContext, merges: list[JournalEntry], tip: str) -> str:
    waiting = f"the deployment waits for CI to pass on {context.target_branch.name}"
    if context.is_overdue(merges[0]):
        no_result = "CI has given no result there. If it runs only on pull requests, set deploy_on_green = false."
        reasons = [no_result] if context.ci_state(tip) is None else []
        context.record_once(OperatorAction.TO_PERSON, f"{merges[0].commit} undeployed", waiting, reasons=reasons)
    return waiting


def _trigger(context: OperatorContext, entry: JournalEntry, merges: list[JournalEntry]) -> None:
    try:
        if workflow := context.policy.deploy_workflow:
            context.controls.dispatch(workflow, context.target_branch.name)
        else:
            _run_command(context, entry.commit, merges)
    except Pause as pause:
        if pause.cause in _NOT_STARTED:
            context.finish(entry, ActionState.VOID)
        else:
            reconcile(context, entry)
        raise
    except (Failure, OSError) as failure:
        summary = f"the deployment of {entry.commit[:7]} failed"
        reasons = str(failure).splitlines()
        context.finish(entry.but(summary=summary, reasons=entry.reasons + reasons, alarming=True), ActionState.FAILED)
    else:
        context.finish(entry)


def _run_command(context: OperatorContext, commit: str, merges: list[JournalEntry]) -> None:
    """Runs the deploy command.

    It has its own session and writes to a file, so it keeps running if the operator is stopped.
    """
    command = context.policy.deploy_command
    log = context.journal.folder / "deploy.log"
    assert command
    environment = _environment_without_keys(context) | {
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
        output_tail = redact("", log.read_text(errors="replace")[-100_000:])
        last_lines = [line[:200] for line in output_tail.splitlines()[-LAST_LINES:]]
        raise Failure("\n".join([f"The command exited with {code}. Its output is in {log}.", *last_lines]))


def _environment_without_keys(context: OperatorContext) -> dict[str, str]:
    """Returns the environment without reviewd's keys and tokens, or any other variable that contains one."""
    settings = context.settings
    usual = (name for source in settings.sources for name in tokens.variables(source))
    names = {
        *settings.named_variables(),
        *agents.variables(settings),
        *usual,
        *_FORGE_TOKENS,
        *agents.usual_key_variables(),
    }
    keys = {os.environ.get(name, "").strip() for name in names if not name.endswith(("_URL", "_HOST", "_DIR", "_HOME"))}
    keys = {key for key in (*keys, context.controls.reader.token.value) if key and len(key) >= 8}
    return {
        name: text for name, text in os.environ.items() if name not in names and not any(key in text for key in keys)
    }
