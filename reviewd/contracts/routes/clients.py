"""Finds the calls of HTTP clients: fetch, axios and their wrappers, requests and httpx."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from reviewd.changemap.reader import line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import METHODS, Fact, Prefix, Request
from reviewd.contracts.routes.frameworks.express_hono import is_registration
from reviewd.contracts.routes.languages import javascript, python
from reviewd.contracts.routes.languages.javascript import JavaScriptEvaluator
from reviewd.contracts.routes.values import CallValue, Member, Value
from reviewd.contracts.syntax import SourceText, field_text, text_of

_FETCH = re.compile(r"(?i)(.*\.)?(\w*fetch|axios|request|useSWR|ky)")
_CLIENT = re.compile(r"(?i)axios|client|request|http|api|fetch|session|instance|service|^(\$|ky)$")
_URL_OBJECTS = '(object (pair key: (property_identifier) @key (#eq? @key "url"))) @object'


def read_javascript(source: SourceText) -> Iterator[Fact]:
    script = javascript.evaluator_for(source)
    for match in source.matches("(call_expression function: (_) @function) @call"):
        function, arguments = match["function"], list(script.arguments(match["call"]).values())
        if function.type == "await_expression":  # The grammar reads `await axios.get<T>(url)` as a call of `await`.
            function = function.children[-1]
        if not arguments:
            continue
        name, receiver = field_text(function, "property"), function.child_by_field_name("object")
        if receiver and name in javascript.VERBS:
            is_client = _CLIENT.search(text_of(receiver)[-60:]) and not is_registration(script, receiver, arguments)
            if is_client and arguments[-1].type not in script.FUNCTIONS:
                yield Request(script.value(receiver), name, script.value(arguments[0]), line_of(match["call"]))
        elif name == "create" and (base := script.properties(arguments[0]).get("baseURL")):
            yield Prefix(script.value(match["call"]), script.value(base))
        elif function.type in ("identifier", "member_expression") and _FETCH.fullmatch(text_of(function)[-60:]):
            method = _fetch_method(script, text_of(function), arguments)
            yield Request(script.value(function), method, script.value(arguments[0]), line_of(match["call"]))

    # An object that describes a request, as axios takes it and as generated clients and tables of services have it.
    for match in source.matches(_URL_OBJECTS):
        options = script.properties(match["object"])
        call = match["object"].parent and match["object"].parent.parent
        verb = field_text(call, "function").rpartition(".")[2] if call else ""
        method = script.value(options["method"]) if "method" in options else verb.replace("axios", "get")
        if "method" in options or method in javascript.VERBS:
            yield Request(None, method, script.value(options["url"]), line_of(match["key"]))


def _fetch_method(script: JavaScriptEvaluator, function: str, arguments: list[Node]) -> Value:
    """Returns None if the options that would name the method are not written out."""
    if len(arguments) == 1 or function == "useSWR":
        return "GET"
    literal = script.assigned(arguments[1])
    options = script.properties(literal)
    if "method" in options:
        return script.value(options["method"])
    is_complete = literal is not None and literal.type == "object" and not any(key[:3] == "..." for key in options)
    return "GET" if is_complete else None


def read_python(source: SourceText) -> Iterator[Fact]:
    code = python.PythonEvaluator(source)
    for match in source.matches("(call function: (attribute object: (_) @receiver attribute: (_) @name)) @call"):
        node, name = match["call"], text_of(match["name"])
        is_decorator = node.parent is not None and node.parent.type == "decorator"
        if is_decorator or not (name.upper() in METHODS or name in ("request", "stream", "Client", "AsyncClient")):
            continue
        call = code.value(node)
        if not isinstance(call, CallValue) or not isinstance(call.callee, Member):
            continue
        arguments, client = call.arguments, call.callee.owner
        if "base_url" in arguments:
            yield Prefix(call, arguments["base_url"])
        elif not _CLIENT.search(text_of(code.assigned(match["receiver"]))[:60] + text_of(match["receiver"])[-60:]):
            continue
        elif name in ("request", "stream"):
            method = arguments.get("method", arguments.get(0))
            yield Request(client, method, arguments.get("url", arguments.get(1)), line_of(node))
        elif name.islower():
            yield Request(client, name, arguments.get("url", arguments.get(0)), line_of(node))


def _with_urls(facts: Iterator[Fact]) -> Iterator[Fact]:
    """Leaves out what cannot name a path, such as `request.headers.get("host")`."""
    for fact in facts:
        is_hopeless = isinstance(fact, Request) and (
            fact.url is None or (isinstance(fact.url, str) and "/" not in fact.url)
        )
        if not is_hopeless:
            yield fact


JAVASCRIPT = FileReader(
    "javascript clients",
    javascript.PATHS,
    lambda source: _with_urls(read_javascript(source)),
    rb"etch[(<]|axios|useSWR|equest[(<]|\.(?:post|put|patch)[(<]|(?:equest|[aA]pi|lient|ttp|nstance|ervice)\s*\.(?:get|delete)[(<]|method:",
)
PYTHON = FileReader(
    "python clients",
    python.PATHS,
    lambda source: _with_urls(read_python(source)),
    rb"import (?:requests|httpx)|from (?:requests|httpx)",
)
