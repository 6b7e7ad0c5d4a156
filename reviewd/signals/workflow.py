"""Reads what the checks need from a GitHub or Gitea workflow, or from a composite action."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

MAX_BYTES = 256 * 1024
MAX_EXPANDED = 2 * MAX_BYTES
"""The most characters after YAML aliases are expanded. A few lines of aliases can expand to billions."""
MAX_JOBS = 500

EVERY_SCOPE = "every scope"
EVERY_SECRET = "every secret"

_EXPRESSION = re.compile(r"\$\{\{(?:'[^']*+'|(?!\}\}).)*+", re.DOTALL)
_SECRET = re.compile(r"(?<![\w.-])secrets(?![\w-])(?:\s*\.\s*([\w-]+)|\s*\[\s*'([\w-]+)')?", re.IGNORECASE)
_IGNORES_EXIT_CODE = re.compile(r"\|\|\s*(?:true\b|:\s*$|exit 0\b)")


class UnreadableWorkflow(Exception):
    """A workflow could not be parsed. The message gives the reason."""


class PermissionLevel(IntEnum):
    """A level of permission, ordered from least to most."""

    NONE = 0
    READ = 1
    WRITE = 2


class Mention(NamedTuple):
    """A piece of a workflow's text, and its line."""

    what: str
    line: int


class Grant(NamedTuple):
    """The access that a job has to one scope, and the line that grants it."""

    access: PermissionLevel
    line: int


@dataclass(frozen=True)
class WorkflowJob:
    """The parts of one job that the checks compare."""

    line: int
    actions: list[Mention]
    secrets: list[Mention]
    ignored_failures: list[Mention]
    """Settings and commands that let the job pass when a step fails."""
    permissions: dict[str, Grant] | None
    """The job's permissions, else the workflow's. None means the repository's default."""
    values: tuple[str, ...]
    """Every value in the job, so that an edit can be told from a new comment or layout."""


@dataclass(frozen=True)
class Workflow:
    """The triggers and jobs of a workflow. A composite action is read as one job."""

    triggers: dict[str, Mention] = field(default_factory=dict)
    """Each event's filters, in a form that layout and order do not affect."""
    jobs: dict[str, WorkflowJob] = field(default_factory=dict)


def parse(content: bytes) -> Workflow:
    """Parses a workflow file, or raises `UnreadableWorkflow`."""
    if len(content) > MAX_BYTES:
        raise UnreadableWorkflow(f"it is larger than {MAX_BYTES >> 10} KiB")
    try:
        # Nodes keep their line numbers, and `on` is not read as True. The C loader would crash on deep nesting.
        root = yaml.compose(content, yaml.SafeLoader)
        running_sizes = accumulate(len(_text(node)) + 1 for node in _walk(root))
        if any(size > MAX_EXPANDED for size in running_sizes):
            raise UnreadableWorkflow("its aliases expand too far")
        top = _fields(root)
        jobs = _fields(top.get("jobs"))
        if not jobs and "runs" in top:
            jobs = {"action": top["runs"]}
        if len(jobs) > MAX_JOBS:
            raise UnreadableWorkflow(f"it has more than {MAX_JOBS} jobs")
        return Workflow(_triggers(top.get("on")), {name: _job(node, top) for name, node in jobs.items()})
    except yaml.YAMLError:
        raise UnreadableWorkflow("it is not valid YAML") from None
    except RecursionError:
        raise UnreadableWorkflow("it is nested too deeply") from None


def _triggers(node: Node | None) -> dict[str, Mention]:
    if isinstance(node, MappingNode):
        return {_text(key): Mention(_filters(value), _line(key)) for key, value in node.value}
    return {_text(event): Mention("", _line(event)) for event in _items(node)}


def _filters(node: Node) -> str:
    """Returns an event's filters as text. Inputs are left out, because they do not affect when a workflow runs."""
    filters = {name: value for name, value in _fields(node).items() if name not in ("inputs", "outputs", "secrets")}
    if isinstance(node, SequenceNode):
        filters = {"cron": node}
    return "; ".join(f"{name} {_join_values(value)}" for name, value in sorted(filters.items()))


def _join_values(node: Node) -> str:
    words = [word for child in _walk(node) if (word := _text(child))]
    # Only a negation makes the order count.
    return ", ".join(words if any(word.startswith("!") for word in words) else sorted(words))


def _job(node: Node, top: dict[str, Node]) -> WorkflowJob:
    job = _fields(node)
    steps = [job, *map(_fields, _items(job.get("steps")))]
    secrets = [*_secrets(node), *_secrets(top.get("env"))]
    if _text(job.get("secrets")) == "inherit":
        secrets.append(Mention(EVERY_SECRET, _line(job["secrets"])))
    return WorkflowJob(
        line=_line(node),
        actions=[Mention(_text(step["uses"]), _line(step["uses"])) for step in steps if "uses" in step],
        secrets=secrets,
        ignored_failures=[mention for step in steps for mention in _ignored_failures(step)],
        permissions=_permissions(job.get("permissions") or top.get("permissions")),
        values=tuple(map(_text, _walk(node))),
    )


def _secrets(node: Node | None) -> Iterator[Mention]:
    for child in _walk(node):
        for expression in _EXPRESSION.finditer(_text(child)):
            for match in _SECRET.finditer(expression[0]):
                name = (match[1] or match[2] or "").upper()
                yield Mention(f"secrets.{name}" if name else EVERY_SECRET, _line(child, expression.start()))


def _ignored_failures(step: dict[str, Node]) -> Iterator[Mention]:
    if (value := _expression_text(step.get("continue-on-error"))) not in ("", "false"):
        yield Mention(f"continue-on-error: {value}", _line(step["continue-on-error"]))
    if _expression_text(step.get("if")) == "false":
        yield Mention("if: false", _line(step["if"]))
    if script := step.get("run"):
        for number, command in enumerate(_text(script).split("\n"), _line(script, 0)):
            if _IGNORES_EXIT_CODE.search(command) and not command.lstrip().startswith("#"):
                yield Mention(command.strip(), number)


def _permissions(node: Node | None) -> dict[str, Grant] | None:
    if node is None:
        return None
    levels = _fields(node) if isinstance(node, MappingNode) else {EVERY_SCOPE: node}
    grants = {}
    for scope, level in levels.items():
        name = _text(level).removesuffix("-all").upper()
        grants[scope] = Grant(PermissionLevel.__members__.get(name, PermissionLevel.NONE), _line(level))
    return grants


def _walk(node: Node | None) -> Iterator[Node]:
    """Yields `node` and all values under it. It does not recurse, because an alias can contain itself."""
    stack = [iter([node] if node else [])]
    while stack:
        if (node := next(stack[-1], None)) is None:
            stack.pop()
            continue
        yield node
        if isinstance(node, MappingNode):
            stack.append(value for _, value in node.value)
        elif isinstance(node, SequenceNode):
            stack.append(iter(node.value))


def _fields(node: Node | None) -> dict[str, Node]:
    fields = {_text(key): value for key, value in node.value} if isinstance(node, MappingNode) else {}
    for merged in _items(fields.pop("<<", None)):
        fields = _fields(merged) | fields
    return fields


def _items(node: Node | None) -> list[Node]:
    if isinstance(node, SequenceNode):
        return list(node.value)
    return [node] if node else []


def _text(node: Node | None) -> str:
    return node.value.strip() if isinstance(node, ScalarNode) else ""


def _expression_text(node: Node | None) -> str:
    return _text(node).removeprefix("${{").removesuffix("}}").strip().lower()


def _line(node: Node, offset: int | None = None) -> int:
    """Returns the line on which a node starts, or the line of `offset` within its text."""
    line: int = node.start_mark.line + 1
    if offset is not None and isinstance(node, ScalarNode) and node.style in ("|", ">"):
        return line + 1 + _text(node).count("\n", 0, offset)
    return line
