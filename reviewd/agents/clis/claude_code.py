"""Anthropic's Claude Code."""

import json
from pathlib import Path
from uuid import uuid4

from reviewd.agents.answers import Json
from reviewd.agents.clis.cli import AgentCli, CliCommand, CliOutput, CliRequest, words_of
from reviewd.agents.endpoint import NO_KEY
from reviewd.errors import Failure
from reviewd.records.usage import Usage

_TOOLS = ("Read", "Grep", "Glob")
_ANSWER = "StructuredOutput"


class ClaudeCode(AgentCli):
    command = "claude"
    # Not --bare, which would also shut out a subscription's login.
    safeguards = (
        *("--safe-mode", "--restricted", "--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands"),
        *("--tools", ",".join(_TOOLS), "--permission-mode", "dontAsk", "--permission-prompts", "none"),
    )
    inherits = ("ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN")
    takes_system = True
    login_status = ("auth", "status")
    how_to_answer = f"Here that tool is called `{_ANSWER}`"

    def how_to_log_in(self) -> str:
        return "Run `claude auth login`."

    def launch(self, job: CliRequest, program: Path) -> CliCommand:
        arguments = ["--print", "--output-format", "stream-json", "--verbose", *self.safeguards]
        arguments += [f"--model={self.endpoint.model.name}", "--effort", self.effort]
        arguments += ["--system-prompt-file", job.file("system.md", job.system)]
        arguments += ["--resume", job.resume] if job.resume else ["--session-id", str(uuid4())]
        if job.schema:
            arguments += ["--json-schema", json.dumps(job.schema)]
        if job.usd and not self.endpoint.settings.price:  # It reckons in list prices.
            arguments += ["--max-budget-usd", f"{job.usd:.6f}"]
        return CliCommand(arguments, job.code, self._variables())

    def _variables(self) -> dict[str, str]:
        variables = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "2"}
        if url := self.endpoint.settings.base_url:
            variables["ANTHROPIC_BASE_URL"] = url.removesuffix("/v1")
        if url or self.endpoint.key:
            variables["ANTHROPIC_API_KEY"] = self.endpoint.key or NO_KEY
        return variables

    def note(self, event: Json, report: CliOutput) -> None:
        if event["type"] == "system" and event["subtype"] == "init":
            self._check_confined(event)
            report.session = event["session_id"]
        elif event["type"] in ("assistant", "user") and isinstance(event["message"]["content"], list):
            for block in event["message"]["content"]:
                _note_block(block, report)
        elif event["type"] == "result":
            _note_result(event, report)

    def _check_confined(self, start: Json) -> None:
        extra = {*start["tools"], *(server["name"] for server in start["mcp_servers"])} - {*_TOOLS, _ANSWER}
        if extra:
            message = f"Claude Code was stopped, because it started with more than its reading tools: {min(extra)}."
            raise Failure(message, fix=f"Check its managed settings, or change {self.endpoint.setting('provider')}.")


def _note_block(block: Json, report: CliOutput) -> None:
    if block["type"] == "tool_use" and block["name"] != _ANSWER:
        report.begin(block["id"], words_of(block["input"]))
    elif block["type"] == "tool_result" and block["tool_use_id"] in report.looks:
        report.looks[block["tool_use_id"]].output = str(block.get("content", ""))


def _note_result(result: Json, report: CliOutput) -> None:
    if by_model := result.get("modelUsage"):
        report.total = sum(map(_usage, by_model.values()), Usage())
    if result["subtype"] == "error_max_budget_usd":
        report.out_of_budget = True
    elif result["is_error"] and result["subtype"] != "error_max_structured_output_retries":
        # The subtype of an API's error is "success".
        said = [result.get("api_error"), result.get("result"), *result.get("errors", [])]
        report.error = " ".join(filter(None, said)) or result["subtype"]
        report.status = result.get("api_error_status")
    elif "structured_output" in result:
        report.answer = json.dumps(result["structured_output"])


def _usage(counts: Json) -> Usage:
    read, written = counts["cacheReadInputTokens"], counts["cacheCreationInputTokens"]
    return Usage(
        input_tokens=counts["inputTokens"] + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=counts["outputTokens"],
        usd=counts.get("costUSD") or None,
    )
