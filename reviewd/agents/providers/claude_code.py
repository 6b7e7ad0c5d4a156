"""Anthropic's Claude Code."""

import json
from pathlib import Path
from uuid import uuid4

from reviewd.agents.answers import Json
from reviewd.agents.clis.agent import cli_profile
from reviewd.agents.clis.interface import AgentCli, CliCommand, CliOutput, CliRequest, string_arguments, variables_like
from reviewd.agents.endpoint import NO_KEY, read_key
from reviewd.agents.providers.azure import ENTRA_VARIABLES
from reviewd.agents.providers.bedrock import AWS_VARIABLES
from reviewd.agents.providers.vertex import GOOGLE_VARIABLES
from reviewd.config.models import ModelSettings
from reviewd.errors import Failure
from reviewd.records.usage import Usage

_TOOLS = ("Read", "Grep", "Glob")
_ANSWER = "StructuredOutput"
# A cloud's credentials open more than its models, so they are passed only if the switch for that cloud is set.
_CLOUD_VARIABLES = {
    "CLAUDE_CODE_USE_BEDROCK": (*AWS_VARIABLES, "AWS_CONTAINER_*", "CLAUDE_CODE_SKIP_BEDROCK_AUTH"),
    "CLAUDE_CODE_USE_VERTEX": (*GOOGLE_VARIABLES, "VERTEX_REGION_*", "CLAUDE_CODE_SKIP_VERTEX_AUTH"),
    "CLAUDE_CODE_USE_FOUNDRY": (*ENTRA_VARIABLES, "CLAUDE_CODE_SKIP_FOUNDRY_AUTH"),
}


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

    @classmethod
    def inherited(cls, settings: ModelSettings) -> dict[str, str]:
        variables = super().inherited(settings)
        if not (settings.key_env or settings.base_url):
            for switch in _clouds_in_use():
                variables |= variables_like((switch, *_CLOUD_VARIABLES[switch]))
        return variables

    def has_outside_login(self) -> bool:
        return super().has_outside_login() or bool(_clouds_in_use())

    def how_to_log_in(self) -> str:
        if clouds := _clouds_in_use():
            return f"Log in again to the cloud that {clouds[0]} selects."
        return "Run `claude auth login`."

    def build_command(self, request: CliRequest, program: Path) -> CliCommand:
        arguments = ["--print", "--output-format", "stream-json", "--verbose", *self.safeguards]
        arguments += [f"--model={self.endpoint.model.name}", "--effort", self.effort]
        arguments += ["--system-prompt-file", request.write_file("system.md", request.system)]
        arguments += ["--resume", request.resume] if request.resume else ["--session-id", str(uuid4())]
        if request.schema:
            arguments += ["--json-schema", json.dumps(request.schema)]
        if request.usd and not self.endpoint.settings.price:  # It counts in list prices.
            arguments += ["--max-budget-usd", f"{request.usd:.6f}"]
        return CliCommand(arguments, request.code, self._variables())

    def _variables(self) -> dict[str, str]:
        variables = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "CLAUDE_CODE_MAX_RETRIES": "10"}
        if url := self.endpoint.settings.base_url:
            variables["ANTHROPIC_BASE_URL"] = url.removesuffix("/v1")
        if url or self.endpoint.key:
            variables["ANTHROPIC_API_KEY"] = self.endpoint.key or NO_KEY
        return variables

    def read_event(self, event: Json, output: CliOutput) -> None:
        if event["type"] == "system" and event["subtype"] == "init":
            self._check_confined(event)
            output.session = event["session_id"]
        elif event["type"] in ("assistant", "user") and isinstance(event["message"]["content"], list):
            for block in event["message"]["content"]:
                _read_block(block, output)
        elif event["type"] == "result":
            _read_result(event, output)

    def _check_confined(self, start: Json) -> None:
        extra = {*start["tools"], *(server["name"] for server in start["mcp_servers"])} - {*_TOOLS, _ANSWER}
        if extra:
            message = f"Claude Code was stopped, because it started with more than its reading tools: {min(extra)}."
            raise Failure(message, fix=f"Check its managed settings, or change {self.endpoint.setting('provider')}.")


def _clouds_in_use() -> list[str]:
    return [switch for switch in _CLOUD_VARIABLES if read_key(switch).lower() not in ("", "0", "false")]


def _read_block(block: Json, output: CliOutput) -> None:
    if block["type"] == "tool_use" and block["name"] != _ANSWER:
        output.begin_call(block["id"], string_arguments(block["input"]))
    elif block["type"] == "tool_result" and block["tool_use_id"] in output.calls:
        output.calls[block["tool_use_id"]].result = str(block.get("content", ""))


def _read_result(result: Json, output: CliOutput) -> None:
    if by_model := result.get("modelUsage"):
        output.total = sum(map(_usage, by_model.values()), Usage())
    if result["subtype"] == "error_max_budget_usd":
        output.out_of_budget = True
    elif result["is_error"] and result["subtype"] != "error_max_structured_output_retries":
        # The subtype of an API's error is "success".
        parts = [result.get("api_error"), result.get("result"), *result.get("errors", [])]
        output.error = " ".join(filter(None, parts)) or result["subtype"]
        output.status = result.get("api_error_status")
    elif "structured_output" in result:
        output.answer = json.dumps(result["structured_output"])


def _usage(counts: Json) -> Usage:
    read = counts["cacheReadInputTokens"]
    written = counts["cacheCreationInputTokens"]
    return Usage(
        input_tokens=counts["inputTokens"] + read + written,
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=counts["outputTokens"],
        usd=counts.get("costUSD") or None,
    )


PROFILE = cli_profile(ClaudeCode, default_model="claude-opus-5-6", price_list="anthropic")
