"""What a script of the `ModelServer` is given, and what it may answer."""

import json
import re
import threading
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Turn:
    role: str
    """`user`, `assistant`, `call` (its text is the tool's name and arguments) or `tool` (a call's result)."""
    text: str
    id: str = ""
    is_marked: bool = False
    """It carries `cache_control`."""


@dataclass(frozen=True)
class Request:
    wire: str
    model: str
    system: str
    tools: dict
    """The schema of each tool, by name."""
    transcript: list
    body: dict = field(repr=False)
    headers: dict = field(repr=False)
    """With the request's path under `:path`."""
    system_is_marked: bool = False
    billing: object = field(default=None, repr=False)

    @property
    def output_limit(self):
        return next(self.body[name] for name in self.body if re.fullmatch(r"max_(\w+_)?tokens", name))

    @property
    def prompts(self):
        return [turn.text for turn in self.transcript if turn.role == "user"]

    @property
    def prompt(self):
        """The last text from the user."""
        return self.prompts[-1]

    @property
    def results(self):
        """The results of all calls since that text."""
        last = max(index for index, turn in enumerate(self.transcript) if turn.role == "user")
        return [turn.text for turn in self.transcript[last:] if turn.role == "tool"]

    @property
    def text(self):
        """All that the model is shown."""
        return "\n".join([self.system, *(turn.text for turn in self.transcript)])

    @property
    def submit(self):
        """The name of the submission that is wanted now; None for a call that only tries the model."""
        names = re.findall(r"End this task with `(\w+)`", "\n".join(self.prompts))
        return names[-1] if names else None

    @property
    def schema(self):
        """That submission's schema. An agent CLI may have it only in the prompt."""
        if self.submit in self.tools:
            return self.tools[self.submit]
        return json.loads(re.findall(r"<schema>(.*?)</schema>", "\n".join(self.prompts), re.DOTALL)[-1])


class Call:
    def __init__(self, name, /, **arguments):
        self.name = name
        self.arguments = json.dumps(arguments)


class Submit:
    """Ends the task with exactly these fields, in whichever way the client takes an answer."""

    def __init__(self, **fields):
        self.fields = fields

    @classmethod
    def filled(cls, request, **fields):
        """With the smallest value for every other field, for a client that enforces the schema."""
        return cls(**smallest(request.schema) | fields)

    def as_given_to(self, request):
        tool = next((name for name in (request.submit, "StructuredOutput") if name in request.tools), None)
        return [Call(tool, **self.fields)] if tool else Prose(json.dumps(self.fields))


@dataclass(frozen=True)
class Prose:
    text: str


@dataclass(frozen=True)
class CutOff:
    """A submission that stops at the length limit."""

    arguments: str = '{"purpose": "Changes the code.", "findings": [{"path": "a'


@dataclass(frozen=True)
class Refusal:
    text: str = "I cannot help with that."
    category: str | None = None
    """If set, a classifier has stopped the reply, and `text` is what the model had said until then."""


@dataclass(frozen=True)
class Think:
    """Thinks for this many tokens, and then gives the reply `then`, unless the request's limit cuts it off first."""

    tokens: int
    then: object = None


@dataclass(frozen=True)
class BrokenOff:
    """A stream that ends early, but cleanly."""


@dataclass(frozen=True)
class Error:
    status: int
    message: str = "Something is wrong."
    code: str | None = None
    retry_after: int | None = 0
    """Real servers mostly leave it out, which None does. The default spares tests the waits."""


@dataclass(frozen=True)
class ErrorInside:
    """An error in a reply whose status is 200."""

    message: str = "Something went wrong."
    code: str = "server_error"


@dataclass(frozen=True)
class Raw:
    body: str | bytes
    status: int = 200
    content_type: str = "application/json"
    retry_after: int | None = 0
    endless: bool = False
    """The body is sent again and again, as a keep-alive is."""


class Hang:
    """No answer until `release()` or the server closes; then the reply `then`. One may hold many requests."""

    def __init__(self, then=None):
        self.then = then
        self.reached = threading.Event()
        self._released = threading.Event()

    def release(self):
        self._released.set()

    def wait(self, closing):
        self.reached.set()
        while not self._released.wait(0.02) and not closing.is_set():
            pass
        return self.then


# Each wire words these as its provider does.
RETIRED = Error(404, "The model does not exist.", "model_not_found")
BAD_KEY = Error(401, "Incorrect API key provided.", "invalid_api_key")
NO_CREDIT = Error(429, "Your credit balance is used up.", "credit_balance_exhausted")
RATE_LIMITED = Error(429, "Too many requests.", "rate_limit_exceeded")
OVERLOADED = Error(503, "Try again later.", "server_is_overloaded")
TOO_LONG = Error(400, "The input is too large.", "context_length_exceeded")
NO_RETENTION = Error(400, "To use this model, your organization must have data retention enabled.")
BAD_REQUEST = Error(400, "Unknown parameter.", "unknown_parameter")


def smallest(schema):
    """The least value that a strict schema allows, with a word in each string."""
    if choices := schema.get("anyOf"):
        return None if {"type": "null"} in choices else smallest(choices[0])
    if "const" in schema or "enum" in schema:
        return schema.get("const") or schema["enum"][0]
    if schema["type"] == "object":
        return {name: smallest(part) for name, part in schema["properties"].items()}
    return {"array": [], "string": "Nothing.", "integer": 1, "number": 1, "boolean": False, "null": None}[
        schema["type"]
    ]
