"""A small task, and a meter that keeps its accounts in memory."""

from contextlib import contextmanager

from pydantic import BaseModel, Field

from reviewd import agents
from reviewd.agents.interface import SubmitTool, Task, Tool
from reviewd.config import Settings
from reviewd.errors import Failure
from reviewd.records.usage import Usage

FILES = {"cart.py": "def total(): ...", "empty.py": "", "long.py": "x = 1\n" * 2000}


class Finding(BaseModel):
    title: str
    line: int = Field(1, ge=1)
    rule: str | None = None


class Draft(BaseModel):
    purpose: str
    findings: list[Finding]


class Answer(BaseModel):
    text: str


class Path(BaseModel):
    path: str


def read(arguments):
    if arguments.path not in FILES:
        raise Failure(f"There is no file {arguments.path}.")
    return FILES[arguments.path]


REVIEW = SubmitTool("submit_review", "Ends the review.", Draft)
ANSWER = SubmitTool("submit_answer", "Answers a question.", Answer)
READ = Tool("read", "Reads a file.", Path, read)


class Purse:
    def __init__(self, usd=100.0, tokens=10**9):
        self.usd, self.tokens = usd, tokens
        self.spent = Usage()
        self.reserved = []

    def affords(self, estimate):
        total = self.spent + estimate
        return total.tokens <= self.tokens if total.usd is None else total.usd <= self.usd

    def wait_for_budget(self):
        return False

    @contextmanager
    def charge(self, estimate, is_soft=False):
        reported = []
        self.reserved.append(estimate)
        try:
            yield reported.append
        finally:
            self.spent += reported[-1] if reported else Usage()


def a_task(**fields):
    defaults = {"system": "You review code.", "prompt": "Review this.", "submit": REVIEW, "meter": Purse()}
    return Task(**defaults | {"tools": [READ], "later": [ANSWER]} | fields)


def model_named(server, model, provider="openai-compatible", **settings):
    return agents.connect("critic", server.settings(critic=provider, model=model, **settings).critic)


def critic(server, provider="openai-compatible", **settings):
    return agents.team(Settings(models=server.settings(critic=provider, **settings))).critic
