"""OpenAI's Codex CLI. It reads through a shell, so it is confined by its sandbox and not by a list of tools."""

import json
import re
import shlex
from pathlib import Path

from reviewd.agents.answers import Json
from reviewd.agents.clis.agent import cli_profile
from reviewd.agents.clis.interface import AgentCli, CliCommand, CliOutput, CliRequest
from reviewd.agents.endpoint import NO_KEY
from reviewd.records.usage import Usage

_SETTINGS = (
    'approval_policy="never"',
    'default_permissions="review"',
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    'web_search="disabled"',
    "agents.enabled=false",
    'shell_environment_policy.inherit="core"',
)
_DISABLED = (
    *("hooks", "plugins", "apps", "view_image", "image_generation", "browser_use", "computer_use"),
    *("shell_snapshot", "unbounded_connection_retries"),
)
_SHOWN_CHARS = 40_000
"""Of a longer output, the model sees only the two ends."""


class Codex(AgentCli):
    command = "codex"
    help = ("exec", "--help")
    safeguards = (
        *("--strict-config", "--ignore-user-config", "--ignore-rules"),
        *(word for setting in _SETTINGS for word in ("--config", setting)),
        *(word for feature in _DISABLED for word in ("--disable", feature)),
    )
    inherits = ("CODEX_HOME", "CODEX_API_KEY", "CODEX_CA_CERTIFICATE")
    login_status = ("login", "status")

    def how_to_log_in(self) -> str:
        return "Run `codex login`."

    def build_command(self, request: CliRequest, program: Path) -> CliCommand:
        # Started in the code's folder, it would load a skill that the prompt names as $name, whatever the flags say.
        empty = request.scratch / "empty"
        empty.mkdir(exist_ok=True)
        arguments = ["exec", "--cd", str(empty), *(["resume"] if request.resume else [])]
        arguments += ["--json", "--skip-git-repo-check", *self.safeguards, f"--model={self.endpoint.model.name}"]
        arguments += [word for setting in self._settings(request, program) for word in ("--config", setting)]
        if request.schema:
            arguments += ["--output-schema", request.write_file("schema.json", json.dumps(request.schema))]
        keyed = self.endpoint.key or self.endpoint.settings.base_url
        variables = {"CODEX_API_KEY": self.endpoint.key or NO_KEY} if keyed else {}
        if request.resume:
            arguments.append(request.resume)
        return CliCommand([*arguments, "-"], empty, variables)

    def _settings(self, request: CliRequest, program: Path) -> list[str]:
        readable = [":minimal", str(request.code), str(_installation(program))]
        filesystem = ",".join(f'{_quoted(path)}="read"' for path in readable)
        settings = [f"permissions.review.filesystem={{{filesystem}}}", f'model_reasoning_effort="{self.effort}"']
        if url := self.endpoint.settings.base_url:
            gateway = f'name="gateway",base_url={_quoted(url)},env_key="CODEX_API_KEY",wire_api="responses"'
            settings += ['model_provider="gateway"', f"model_providers.gateway={{{gateway}}}"]
        return settings

    def read_event(self, event: Json, output: CliOutput) -> None:
        item = event.get("item", {})
        match event["type"], item.get("type"):
            case "thread.started", _:
                output.session = event["thread_id"]
            case "item.started", "command_execution":
                output.begin_call(item["id"], _words(item["command"]))
            case "item.completed", "command_execution" if item["id"] in output.calls:
                text = item["aggregated_output"]
                output.calls[item["id"]].result = text if len(text) <= _SHOWN_CHARS else text[: _SHOWN_CHARS // 2]
            case "item.completed", "agent_message" if item.get("phase") != "commentary":
                output.answer = item["text"]
            case "turn.completed", _:
                output.total = _usage(event["usage"])
            case "turn.failed", _:
                output.error = event["error"]["message"]
                status = re.search(r"status:? (\d{3})\b", output.error)
                output.status = int(status[1]) if status else None


def _installation(program: Path) -> Path:
    """Returns what the sandbox must read to run Codex's own binary, which npm puts in a package beside the script."""
    program = program.resolve()
    return next((folder for folder in program.parents if folder.name == "@openai"), program)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _words(command: str) -> list[str]:
    """Returns the words of the script in a command of the form `bash -lc SCRIPT`."""
    try:
        return [word.rstrip(";") for word in shlex.split(shlex.split(command)[-1])]
    except ValueError:
        return []


def _usage(counts: Json) -> Usage:
    return Usage(
        input_tokens=counts["input_tokens"],
        cache_read_tokens=counts["cached_input_tokens"],
        cache_write_tokens=counts.get("cache_write_input_tokens", 0),
        output_tokens=counts["output_tokens"],
        usd=None,
    )


PROFILE = cli_profile(Codex, default_model="gpt-6.3-astra", price_list="openai")
