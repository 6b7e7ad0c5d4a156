"""Finds where a file reads environment variables.

A pattern proposes each read, and the syntax tree rules out those in comments and in strings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from reviewd.changemap.reader import line_of
from reviewd.contracts.calls import SourceMatch, code_matches, descendants, string_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import SourceText, ancestors, field_text, text_of

_ANY_NAME = r"[A-Za-z_]\w*"
_UPPER_NAME = r"[A-Z][A-Z0-9_]*[A-Z0-9]"
_QUOTED = rf"""["'`](?P<name>{_ANY_NAME})["'`]"""
_QUOTED_UPPER = rf"""["'`](?P<name>{_UPPER_NAME})["'`]"""
_QUOTED_OR_CONSTANT = rf"""(?:{_QUOTED}|(?:\w+(?:\.|::))?(?P<constant>\w+)(?=\s*[,)\]]))"""
_NOT_ASSIGNED = r"(?!\s*=[^=>~])"
# Vite puts these in when it builds. They are no variables of the environment.
_NOT_FROM_BUILD = r"(?!(?<=meta\.env\.)(?:DEV|PROD|SSR|MODE|BASE_URL)\b)"
# A request's WSGI `environ` is no part of the process's environment.
_ENVIRON = (
    r"""(?:(?<=os\.)|(?<![\w.]))environ(?!(?:\.get\(|\[)\s*["'](?:HTTP_(?!PROXY)|REMOTE_ADDR|REQUEST_|PATH_INFO))"""
)
# A project's own helper, or a library's: `get_env_bool("DEBUG")`, `env.int("PORT")`, `envOr("HOST", ...)`.
_HELPER = (
    r"\b(?!\w*(?i:(?:set|put|del|stub|with|add)_?env|remove|envelope|environ\.))(?<!\)\.)"
    r"(?:\w*(?:Env|ENV|_env|[gG]etenv)\w*|env\w*)(?:\.(?!set|put|pop|del|insert|remove|push|append|add)\w+)?"
    rf"(?:<\w+>)?\(\s*{_QUOTED_UPPER}(?=\s*[,)])"
)
# A constant that is named for what it holds may be read in any other file: `EnvPort = "SHOP_PORT"`.
_NAMING_CONSTANT = (
    r"\b(?:(?:env|Env)[A-Z]\w*|ENV_\w+|\w+(?:Env|_ENV)(?:Var|_VAR|Key|_KEY|Name|_NAME)?)"
    rf"(?:\s*:\s*&?\w+)?\s*=\s*(?=.[A-Z0-9]+_){_QUOTED_UPPER}"
)
_NAMING_LIST = r"\b\w*(?i:env_?(?:var(?:iable)?s|keys|names))\b[^=\n]*=\s*[\[(](?P<items>[^\])]*)"
# A file that takes the whole environment names the variables in another way: as a switch's cases, or a schema's keys.
_WHOLE_ENVIRONMENT = {
    r"\bos\.Environ\(\)": rf"\bcase\s+{_QUOTED_UPPER}",
    r"(?:[pP]arse|[vV]alidate|cleanEnv)\w*\(\s*(?:process|import\.meta)\.env\s*[,)]|\bcreateEnv\(": (
        rf"\b(?P<name>{_UPPER_NAME})\s*:\s*[A-Za-z]\w*\s*[.(]"
    ),
}
# Where Rust's `var` is imported by itself, a call of it reads a variable of any spelling.
_IMPORTED_READERS = {r"\benv::(?:\{[\w\s,]*)?\bvar\s*[,;}]": rf"(?<![\w.:])var\(\s*{_QUOTED}"}

_PATTERNS = {
    "py": [
        rf"(?:\bgetenv|{_ENVIRON}\.(?:get|setdefault))\(\s*(?:key=)?{_QUOTED_OR_CONSTANT}(?=\s*[,)])",
        rf"(?<!del os\.){_ENVIRON}\[\s*{_QUOTED_OR_CONSTANT}\s*\]{_NOT_ASSIGNED}",
        rf"{_QUOTED}\s+(?:not\s+)?in\s+os\.environ\b",
        rf"\benvvar\s*=\s*{_QUOTED_UPPER}",
        rf"(?<![\w.])config\(\s*{_QUOTED_UPPER}",
    ],
    "js jsx mjs cjs ts tsx mts cts vue svelte": [
        rf"(?<!delete )\b(?:process|import\.meta|Bun)\.env\??\.{_NOT_FROM_BUILD}"
        rf"(?P<name>{_ANY_NAME})\b(?!\(){_NOT_ASSIGNED}",
        rf"(?<!delete )\b(?:process|import\.meta|Bun)\.env(?:\?\.)?\[\s*{_QUOTED_OR_CONSTANT}\s*\]{_NOT_ASSIGNED}",
        rf"(?<!delete process\.)(?<!delete )\benv\??\.{_NOT_FROM_BUILD}(?P<name>{_UPPER_NAME})\b{_NOT_ASSIGNED}",
        rf"\bconfig(?:Service)?\s*\.get(?:OrThrow)?(?:<[^>]+>)?\(\s*{_QUOTED_UPPER}",
        # convict's and figue's schemas. The same key may also name a stage.
        rf"\benv:\s*(?!.(?:PROD|DEV|TEST|STAG|LOCAL|QA|UAT|SANDBOX|LIVE)[A-Z]*\b){_QUOTED_UPPER}",
    ],
    "go": [
        rf"\b(?:Getenv|LookupEnv)\(\s*{_QUOTED_OR_CONSTANT}(?=\s*\))",
        rf"\b(?i:\w*(?:config|conf|cfg)s?|c|viper)\.Get\w*\(\s*{_QUOTED_UPPER}(?=\s*[,)])",
        rf"\b(?:options|env\w*)\[{_QUOTED_UPPER}\]{_NOT_ASSIGNED}",
        rf"\bEnvVars?:\s*(?:\[\]string\{{)?{_QUOTED_UPPER}",
    ],
    "java kt": [rf"\bgetenv(?:\(\)\.(?:get|getOrDefault))?\(\s*{_QUOTED_OR_CONSTANT}"],
    "rs": [
        rf"\b(?:(?:env|dotenvy?)::var(?:_os)?|env!|option_env!)\(\s*{_QUOTED_OR_CONSTANT}",
        rf"(?<![\w.])(?:required_var|var|var_\w+)(?:::<\w+>)?\(\s*{_QUOTED_UPPER}",
        rf"\benv\s*=\s*{_QUOTED_UPPER}",
    ],
    "rb": [
        rf"\bENV\[\s*{_QUOTED_OR_CONSTANT}\s*\]{_NOT_ASSIGNED}",
        rf"\bENV\.(?:fetch|key\?|has_key\?|include\?)[( ]\s*{_QUOTED_OR_CONSTANT}",
    ],
    "cs": [
        rf"\bGetEnvironmentVariable\(\s*{_QUOTED_OR_CONSTANT}",
        rf"\b_?[cC]onfig(?:uration)?(?:\[|\.GetValue<\w+\??>\()\s*{_QUOTED_UPPER}",
    ],
    "php": [rf"\bgetenv\(\s*{_QUOTED}", rf"\$_ENV\[\s*{_QUOTED}\s*\]{_NOT_ASSIGNED}"],
    "swift": [rf"\benvironment\[\s*{_QUOTED}\s*\]{_NOT_ASSIGNED}", rf"\bEnvironment\.get\(\s*{_QUOTED}"],
    "c h cc cpp cxx hpp hh": [rf"\b\w*getenv\(\s*{_QUOTED}"],
}
_PATTERNS_BY_SUFFIX = {suffix: patterns for suffixes, patterns in _PATTERNS.items() for suffix in suffixes.split()}

# A read whose name is no literal, or a use of the whole environment.
_NOT_LITERAL = r"""\s*(?!\s|["'`]\w+["'`]\s*[,)\]])"""
_COMPUTED_READ = (
    r"(?:\b(?:[gG]etenv|LookupEnv|environ\.get|ENV\.fetch|env::var(?:_os)?|GetEnvironmentVariable|Deno\.env\.get)\("
    rf"|\b(?:environ|(?:process|import\.meta)\.env|ENV)\[){_NOT_LITERAL}"
    r"|\b(?:os\.environ|process\.env)\b(?![.\[?])|\b(?:os\.Environ|environ\.items|AutomaticEnv|env::vars)\("
    r"|\bENV\.(?:each|to_h|select)|\benvconfig\.\w*Process\("
)

# These stand in strings, or in files that have no syntax tree.
_PLACEHOLDER = rf"\$\{{(?P<name>{_UPPER_NAME})[:}}]"
_ERB = rf"<%.*?\bENV(?:\[|\.fetch\(?)\s*{_QUOTED}"
_GO_TAG_PREFIX = r'\.Options\{[^}]*\bPrefix:\s*"(\w+)"'
_TEXT_PATTERNS = {
    r"\.go$": rf'`[^`\n]*\b(?:env|envconfig):"(?P<name>{_UPPER_NAME})[",]',
    r"\.(?:java|kt)$": rf'@Value\(\s*"\\?{_PLACEHOLDER}',
    r"(?:^|/)(?:application|bootstrap)[\w-]*\.(?:properties|ya?ml)$": _PLACEHOLDER,
    r"\.erb$|(?:^|/)config/.*\.yml$": _ERB,
    r"\.prisma$": rf"\benv\(\s*{_QUOTED}",
}


@dataclass(frozen=True)
class VariableRead:
    name: str
    path: str
    line: int = field(compare=False)


def _read_code(source: SourceText) -> Iterator[VariableRead]:
    patterns = [*_PATTERNS_BY_SUFFIX[source.path.rpartition(".")[2]], _HELPER, _NAMING_CONSTANT]
    by_marker = _WHOLE_ENVIRONMENT | _IMPORTED_READERS
    patterns += [pattern for marker, pattern in by_marker.items() if re.search(marker, source.text)]
    computed_reads = []
    for pattern in patterns:
        for match in code_matches(source, pattern):
            if name := match.groups["name"] or _constant_value(source, match.groups["constant"]):
                yield VariableRead(name, source.path, match.line)
            else:
                computed_reads.append(match)
    if computed_reads:
        yield from _indirect_reads(source, computed_reads)
    if re.search(rb"\}\s*=\s*(?:process|import\.meta)\.env\b", source.content):
        yield from _destructured(source)


def _indirect_reads(source: SourceText, computed_reads: list[SourceMatch]) -> Iterator[VariableRead]:
    """Yields the items of lists that are named for holding variables, and the calls of helpers that read one."""
    for listed in code_matches(source, _NAMING_LIST):
        yield from (
            VariableRead(name, source.path, listed.line) for name in re.findall(_QUOTED, listed.groups["items"])
        )
    helpers = set()
    for read in computed_reads:
        for outer in ancestors(read.node):
            if re.match(rf"\(\s*(?:\w+\s+)?{read.groups['constant']}\b", field_text(outer, "parameters")):
                helpers.add(field_text(outer, "name"))
    for helper in sorted(filter(None, helpers)):
        for match in code_matches(source, rf"\b{re.escape(helper)}\(\s*{_QUOTED_UPPER}"):
            yield VariableRead(match.groups["name"], source.path, match.line)


def _constant_value(source: SourceText, constant: str) -> str:
    """Returns the variable's name that a constant of this file holds, or nothing."""
    definition = rf"""(?m)^[ \t]*(?:\w+ )*{constant}(?:\s*:\s*&?\w+)?\s*:?=\s*{_QUOTED_UPPER}"""
    match = re.search(definition, source.text)
    return match["name"] if match else ""


def _destructured(source: SourceText) -> Iterator[VariableRead]:
    for node in descendants(source.root):
        target = node.child_by_field_name("name") if node.type == "variable_declarator" else None
        if (
            target
            and target.type == "object_pattern"
            and field_text(node, "value").endswith(("process.env", "meta.env"))
        ):
            for part in target.named_children:
                key = part.child_by_field_name("key") or part.child_by_field_name("left") or part
                if re.fullmatch(_ANY_NAME, name := string_of(key) or text_of(key)):
                    yield VariableRead(name, source.path, line_of(part))


def _read_computed(source: SourceText) -> Iterator[str]:
    """Yields the text of each line that reads variables without naming them."""
    for match in code_matches(source, _COMPUTED_READ):
        line = source.lines[match.line - 1].decode(errors="replace").strip()
        argument = re.search(r"[(\[](\w+)[,)\]]", line)
        is_constant = argument is not None and _constant_value(source, argument[1])
        names_its_variables = re.search(r"""["']\s+(?:not\s+)?in\s+os\.environ|\}\s*=\s*process\.env""", line)
        if not is_constant and not names_its_variables:
            yield line


def _read_text(source: SourceText) -> Iterator[VariableRead]:
    patterns = [pattern for paths, pattern in _TEXT_PATTERNS.items() if re.search(paths, source.path)]
    for pattern in (pattern for pattern in patterns if re.search(pattern, source.text)):
        prefixes = set(re.findall(_GO_TAG_PREFIX, source.text))
        prefix = prefixes.pop() if len(prefixes) == 1 else ""
        for number, line in enumerate(source.text.split("\n"), 1):
            if not line.lstrip().startswith(("#", "//", "*")):
                names = (prefix + match["name"] for match in re.finditer(pattern, line))
                yield from (VariableRead(name, source.path, number) for name in names)


CODE_READS = FileReader(
    "environment reads",
    rf"\.(?:{'|'.join(_PATTERNS_BY_SUFFIX)})$",
    _read_code,
    rb"[eE]nv|ENV|[cC]onf|cfg|\.Get",
)
COMPUTED_READS = FileReader("computed environment reads", CODE_READS.paths, _read_computed, rb"[eE]nv|ENV")
TEXT_READS = FileReader("environment placeholders", "|".join(_TEXT_PATTERNS), _read_text)
