"""GitHub's Copilot CLI."""

import json
import shlex
import shutil
import time
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from reviewd.agents.answers import Json
from reviewd.agents.clis.agent import cli_profile
from reviewd.agents.clis.interface import AgentCli, CliCommand, CliOutput, CliRequest, string_arguments
from reviewd.agents.endpoint import NO_KEY
from reviewd.home import Home
from reviewd.records.usage import Usage

_KEPT_SECONDS = 30 * 86400


def _own_home() -> Path:
    """Returns a home for Copilot alone. With the person's own, it runs hooks in any folder that they have trusted."""
    return Home.locate().data / "copilot"


class Copilot(AgentCli):
    command = "copilot"
    safeguards = (
        *("--no-auto-update", "--no-custom-instructions", "--disable-builtin-mcps", "--no-remote-export"),
        *("--available-tools=view,grep,rg,glob", "--deny-tool=shell", "--deny-tool=write", "--deny-tool=url"),
        *("--disallow-temp-dir", "--no-ask-user"),
    )
    inherits = ("COPILOT_GITHUB_TOKEN", "COPILOT_GH_HOST", "GH_HOST", "COPILOT_PROVIDER_*", "COPILOT_OFFLINE")

    def how_to_log_in(self) -> str:
        return f"Set COPILOT_GITHUB_TOKEN, or run `COPILOT_HOME={shlex.quote(str(_own_home()))} copilot login`."

    def build_command(self, request: CliRequest, program: Path) -> CliCommand:
        arguments = ["--output-format", "json", "--stream", "off", "-C", str(request.code), *self.safeguards]
        arguments += [f"--model={self.endpoint.model.name}", "--reasoning-effort", self.effort]
        arguments += ["--usage-output-file", request.write_file("usage.json", "")]
        session = request.resume or str(uuid4())
        arguments += [f"--resume={session}" if request.resume else f"--session-id={session}"]
        return CliCommand(arguments, request.code, self._variables(), session)

    def _variables(self) -> dict[str, str]:
        variables = {"COPILOT_HOME": str(_own_home())}
        if url := self.endpoint.settings.base_url:
            key = self.endpoint.key or NO_KEY
            variables |= {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_PROVIDER_API_KEY": key, "COPILOT_OFFLINE": "true"}
        elif self.endpoint.key:
            variables["COPILOT_GITHUB_TOKEN"] = self.endpoint.key
        return variables

    def read_event(self, event: Json, output: CliOutput) -> None:
        data = event.get("data", {})
        match event["type"]:
            case "tool.execution_start":
                output.begin_call(data["toolCallId"], string_arguments(data.get("arguments")))
            case "tool.execution_complete" if data["toolCallId"] in output.calls:
                output.calls[data["toolCallId"]].result = data["result"]["content"] if data["success"] else ""
            case "assistant.message" if not data.get("toolRequests"):
                output.answer = data["content"]
            case "session.error":
                output.error, output.status = data["message"], data.get("statusCode")

    def finish(self, request: CliRequest, output: CliOutput) -> None:
        with suppress(ValueError):  # A run that was stopped has written nothing.
            if by_model := json.loads((request.scratch / "usage.json").read_bytes()).get("modelMetrics"):
                output.total = sum((_usage(metrics["usage"]) for metrics in by_model.values()), Usage())
        _prune()


def _usage(counts: Json) -> Usage:
    return Usage(
        input_tokens=counts["inputTokens"],
        cache_read_tokens=counts["cacheReadTokens"],
        cache_write_tokens=counts["cacheWriteTokens"],
        output_tokens=counts["outputTokens"],
        usd=None,
    )


def _prune() -> None:
    """Deletes old sessions, which hold other people's code. Nothing else cleans this home."""
    home = _own_home()
    oldest = time.time() - _KEPT_SECONDS
    with suppress(FileNotFoundError):  # Another slot is pruning too.
        for events in home.glob("session-state/*/events.jsonl"):
            if events.stat().st_mtime < oldest:
                shutil.rmtree(events.parent)
        for log in home.glob("logs/*.log"):
            if log.stat().st_mtime < oldest:
                log.unlink()


PROFILE = cli_profile(Copilot, default_model="gpt-6.1-sol", price_list=None)
