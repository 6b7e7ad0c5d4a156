"""Small programs in place of the agent CLIs, which print what the real ones were seen to print.

benchmarks/agent_clis.py holds the same promises to the real programs.
"""

import json
import sys
from types import SimpleNamespace

from reviewd import agents
from reviewd.agents.providers import claude_code, codex, copilot
from reviewd.config import Settings

SESSION = "7f4f8f1d-9dd0-4fd3-8471-02512f59d586"

PROGRAM = """
import json, os, sys, time
here, arguments = sys.argv[0], sys.argv[1:]
if "--help" in arguments or "status" in arguments:
    sys.exit(print(open(here + (".help" if "--help" in arguments else ".login")).read()))
run = {"arguments": arguments, "environment": dict(os.environ), "prompt": sys.stdin.read(), "folder": os.getcwd()}
with open(here + ".log", "a+") as log:
    log.seek(0)
    plan = json.load(open(here + ".plan"))
    steps = plan[min(len(log.readlines()), len(plan) - 1)]
    child = (os.fork() or time.sleep(300) or os._exit(0)) if "fork" in steps else None
    print(json.dumps(run | {"files": os.listdir(), "pids": [os.getpid(), child]}), file=log)
for step in steps:
    if step == "hang":
        time.sleep(300)
    elif isinstance(step, str):
        print(step, file=sys.stderr)
    elif isinstance(step, int):
        sys.exit(step)
    elif "modelMetrics" in step:
        json.dump(step, open(arguments[arguments.index("--usage-output-file") + 1], "w"))
    else:
        print(json.dumps(step), flush=True)
"""


class Fake:
    """A run is a list of steps: an event, a line for stderr, an exit code, "fork" or "hang"."""

    def __init__(self, folder):
        cli = self.real
        self.path = folder / cli.command
        self.path.write_text(f"#!{sys.executable} -IS{PROGRAM}")
        self.path.chmod(0o755)
        self.says("help", " ".join(cli.safeguards))
        self.says("login", "Logged in")
        self.says("log", "")
        self.will(self.answer())

    def says(self, what, text):
        self.path.with_suffix(f".{what}").write_text(text)

    def will(self, *runs):
        """The last is repeated."""
        self.says("plan", json.dumps([[*self.start, *steps] for steps in runs]))

    def answer(self, fields=None, runs=1):
        """Each run of a session uses 1,000 tokens in and 100 out."""
        return self.end(json.dumps(fields or {"purpose": "Rounds.", "findings": []}), 1000 * runs, 100 * runs)

    @property
    def runs(self):
        lines = self.path.with_suffix(".log").read_text().split("\n")[:-1]
        return [SimpleNamespace(**json.loads(line)) for line in lines]

    def settings(self, **more):
        return Settings(models={"triage": {"provider": self.provider, "model": self.model, **more}})

    def agent(self, **more):
        return agents.triage(self.settings(**more))


class ClaudeCode(Fake):
    provider, model = "claude-code", "claude-fable-5-2"
    real = claude_code.ClaudeCode
    start = [{"type": "system", "subtype": "init", "session_id": SESSION, "tools": ["Read"], "mcp_servers": []}]
    success = {"type": "result", "subtype": "success", "is_error": False}

    def read(self, call, path, output):
        use = {"type": "tool_use", "id": call, "name": "Read", "input": {"file_path": path}}
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        return [
            {"type": "assistant", "message": {"content": [use]}},
            {"type": "user", "message": {"content": [result]}},
        ]

    def end(self, text, sent=1000, received=100):
        usage = {"inputTokens": sent, "outputTokens": received, "costUSD": sent * 12e-6}
        usage |= {"cacheReadInputTokens": 0, "cacheCreationInputTokens": 0}
        answer = {"structured_output": json.loads(text)} if text.startswith("{") else {}
        return [self.success | {"result": text, "modelUsage": {self.model: usage}} | answer]

    def error(self, status, message):
        return [self.success | {"is_error": True, "api_error_status": status, "result": message}, 1]


class Codex(Fake):
    provider, model = "codex", "gpt-6.3-astra"
    real = codex.Codex
    start = ["WARNING: proceeding", {"type": "thread.started", "thread_id": SESSION}]

    def read(self, call, path, output):
        item = {"id": call, "type": "command_execution", "command": f"/bin/bash -lc 'cat \"{path}\"; true'"}
        done = item | {"aggregated_output": output}
        return [{"type": "item.started", "item": item}, {"type": "item.completed", "item": done}]

    def end(self, text, sent=1000, received=100):
        usage = {"input_tokens": sent, "cached_input_tokens": 0, "output_tokens": received}
        message = {"type": "item.completed", "item": {"id": "last", "type": "agent_message", "text": text}}
        return [message, {"type": "turn.completed", "usage": usage}]

    def error(self, status, message):
        said = f"unexpected status {status}: {message}" if status else message
        return [{"type": "turn.failed", "error": {"message": said}}, 1]


class Copilot(Fake):
    provider, model = "copilot", "gpt-6.1-sol"
    real = copilot.Copilot
    start = []

    def read(self, call, path, output):
        done = {"toolCallId": call, "success": True, "result": {"content": output}}
        return [
            {"type": "tool.execution_start", "data": {"toolCallId": call, "arguments": {"path": path}}},
            {"type": "tool.execution_complete", "data": done},
        ]

    def end(self, text, sent=1000, received=100):
        usage = {"inputTokens": sent, "outputTokens": received, "cacheReadTokens": 0, "cacheWriteTokens": 0}
        message = {"type": "assistant.message", "data": {"content": text}}
        return [message, {"modelMetrics": {self.model: {"usage": usage}}}]

    def error(self, status, message):
        return [{"type": "session.error", "data": {"message": message, "statusCode": status}}, 1]
