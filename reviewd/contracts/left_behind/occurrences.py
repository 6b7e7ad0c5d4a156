"""Finds where a name stands in the files of one commit, and what part it plays there."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from tree_sitter import Node

from reviewd.changemap.languages import language_of
from reviewd.changemap.paths import is_vendored
from reviewd.contracts.index import ContractIndex
from reviewd.contracts.syntax import SourceText, ancestors
from reviewd.git.command import decode_path
from reviewd.records.diff import Side

_MAX_LINE_BYTES = 600
"""A longer line is generated or minified."""

_PROSE_OR_HISTORY = re.compile(
    r"\.(mdx?|rst|adoc|po|pot|lock|sum|snap|map|svg|csv|ipynb|patch|diff|s?css|less)$|-lock\.|(^|/)CHANGE"
    r"|^docs?/|(^|/)(locales?|i18n|translations|dist|\.changeset|fixtures|testdata|cassettes)/"
    r"|(^|/)(\w*migrat\w*|alembic|flyway|liquibase)(/|\.\w+$)",
    re.IGNORECASE,
)
_UNSEARCHED = [f":!*.{suffix}" for suffix in ("svg", "png", "jpg", "gif", "pdf", "po", "map", "md", "lock")]
"""The largest of the files that are of no interest. Leaving them to the pattern above would make git read them."""
_TEMPLATE = re.compile(
    r"\.(html?|erb|haml|slim|jinja2?|j2|njk|twig|liquid|hbs|mustache|ejs|cshtml|razor|jsp|ftl|tmpl|tpl|gohtml)$"
    r"|\.(vue|svelte)$|(^|/)templates/"
)
_TEMPLATE_CODE = re.compile(
    rb"""(?sx) \{\{ .*? \}\} | \{% .*? %\} | <%[^#] .*? %> | [$*]\{ [^{}]* \} | @\(?[A-Za-z][\w.?]*
    | \s (?: : | v- | \*ng | \[ | \( | @ ) [\w.:\])-]* = "[^"]*" | (?<=[>=]) \{ [^{}\n]* \}"""
)
_TEMPLATE_COMMENT = re.compile(rb"(?s)\{#.*?#\}|<!--.*?-->|\{% comment.*?endcomment %\}|@\*.*?\*@|\{\{-? ?/\*.*?\*/")
_BEFORE_MEMBER = re.compile(rb"(?:(?<!\.)\.|->|::)\s*$")
_BEFORE_SUBSCRIPT = re.compile(rb"""(?:(?<=[\w)\]])\[|\.(?:get|fetch)\()["':]$""")
_RECEIVER = re.compile(rb"""([\w$]+)(?:\([^()]*\)|\[[^\[\]]*\])*[?!&]?(?:\.|->|::|\[["':]|\.\w+\(["':])\s*$""")
_ASSIGNED = re.compile(rb"""(["']?\])?\s*(\|\||[-+:])?=(?![=~>])""")
_TEMPLATE_BINDING = re.compile(rb"\b(as|for|set|macro|block|define|function|var|let|const)\s+$")
_READING_PARENT = re.compile(
    r"call|invocation|^argument|new_expression|object_creation|jsx_|member_(acc|exp)|^attribute$|selector|binary|unary|return"
    r"|interpolation|substitution|type_annotation|generic|type_arg|base_list|superclass|^if|^unless|scope_resolution"
    r"|body_statement|^then$|expression_list|composite_literal|pointer_type|field_access|navigation"
    r"|^(tuple|list|array|parenthesized_expression|comparison_operator|boolean_operator|not_operator)$"
)
_KEY_PARENT = re.compile(r"^pair$|keyword_argument|literal_element|shorthand_field|field_initializer")


class Role(Enum):
    MEMBER = auto()
    """It is read from something: `order.total`."""
    NAME = auto()
    """It is read or called on its own: `total()`."""
    WRITE = auto()
    """A member is assigned, or looked up by a string: `order.total = 1`, `order["total"]`."""
    KEY = auto()
    """A named argument, a key, or a string or symbol that is just the name: `Order(total=1)`."""
    STRING = auto()
    """Part of a longer string."""
    DEFINITION = auto()
    """It is declared or imported, or may be."""


@dataclass(frozen=True)
class Occurrence:
    name: str
    source: SourceText
    line: int
    start: int
    end: int
    """Byte offsets into the line."""

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def text(self) -> str:
        return self.source.lines[self.line - 1].decode("utf-8", "replace")

    @property
    def before(self) -> bytes:
        return self.source.lines[self.line - 1][: self.start]

    @property
    def after(self) -> bytes:
        return self.source.lines[self.line - 1][self.end :]

    @property
    def receiver(self) -> str:
        """The name in front of a member: `order`, in `shop.order.total` and in `order(1)["total"]`."""
        match = _RECEIVER.search(self.before)
        return match[1].decode() if match else ""

    @cached_property
    def node(self) -> Node | None:
        """The smallest syntax node around it. There is none in a template or a file of data."""
        if not language_of(self.path):
            return None
        row = self.line - 1
        node = self.source.root.descendant_for_point_range((row, self.start), (row, self.end))
        return node if node and node.parent else None

    @cached_property
    def role(self) -> Role | None:
        """None in a comment or in a template's plain text."""
        if self.node:
            return self._role_in_code(self.node)
        if _TEMPLATE.search(self.path):
            return self._role_in_template()
        if self.before.lstrip().startswith((b"#", b"--", b"//")) or self.path.endswith(".txt"):
            return None
        return Role.DEFINITION

    @cached_property
    def string(self) -> Node | None:
        """The outermost node of the string literal that it is in."""
        found = None
        for node in (self.node, *ancestors(self.node)) if self.node else ():
            if not re.search("string|heredoc|text_block", node.type):
                break
            found = node
        return found

    def _role_in_code(self, node: Node) -> Role | None:
        parent = node.parent
        assert parent
        if "comment" in node.type or "comment" in parent.type or node.type == "jsx_text":
            return None
        if self.string or node.type == "simple_symbol":
            return self._role_in_string()
        if _BEFORE_MEMBER.search(self.before):
            if any(re.search("import|using_dir|use_decl", each.type) for each in ancestors(node)):
                return Role.DEFINITION
            return Role.WRITE if _ASSIGNED.match(self.after) else Role.MEMBER
        is_value = node in (parent.child_by_field_name(field) for field in ("value", "right", "type", "returns"))
        if _KEY_PARENT.search(parent.type) and not is_value:
            return Role.KEY
        if _ASSIGNED.match(self.after):
            return Role.DEFINITION
        return Role.NAME if is_value or _READING_PARENT.search(parent.type) else Role.DEFINITION

    def _role_in_string(self) -> Role | None:
        if self.string and self.string.parent and self.string.parent.type == "expression_statement":
            return None  # A docstring.
        if _BEFORE_SUBSCRIPT.search(self.before):
            return Role.WRITE
        is_alone = re.search(rb"""["'`]-?$""", self.before) and re.match(rb"""["'`,]""", self.after)
        return Role.KEY if is_alone or not self.string else Role.STRING

    def _role_in_template(self) -> Role | None:
        offset = sum(len(line) + 1 for line in self.source.lines[: self.line - 1]) + self.start

        def is_within(pattern: re.Pattern[bytes]) -> bool:
            return any(match.start() <= offset < match.end() for match in pattern.finditer(self.source.content))

        if is_within(_TEMPLATE_COMMENT):
            return None
        is_member = _BEFORE_MEMBER.search(self.before)
        if _TEMPLATE_BINDING.search(self.before) or (not is_member and re.match(rb"\s*[=:](?![=:])", self.after)):
            return Role.DEFINITION
        if not is_within(_TEMPLATE_CODE):
            return None
        if re.search(rb"""["':/-]$""", self.before) and not is_member:
            return Role.STRING
        return Role.MEMBER if is_member else Role.NAME


class NameSearch:
    """Searches the head of one repository. It skips documents, test data, migrations and vendored code."""

    def __init__(self, index: ContractIndex, words: Collection[str], *, is_related: bool = False) -> None:
        """`words` are all that will be asked for, so that one run of git finds their files."""
        self.index = index
        self.is_related = is_related
        self._sources = index.head.sources(self._paths_holding(words)) if words else []
        self._found: dict[str, list[Occurrence]] = {}
        self._added_lines: dict[str, set[int]] = defaultdict(set)
        if not is_related:
            self._added_lines |= {diff.path: diff.changed(Side.NEW) for diff in index.workspace.files}

    def occurrences(self, name: str) -> list[Occurrence]:
        """Returns each place where the name is a whole word, or starts a Django lookup such as `total__gt`."""
        if name not in self._found:
            pattern = rf"(?<![\w$]){re.escape(name)}(?:__[a-z_]+)?(?![\w$])"
            self._found[name] = list(self.matches(name, pattern))
        return self._found[name]

    def matches(self, word: str, pattern: str) -> Iterator[Occurrence]:
        """Yields the matches of a pattern on the lines that hold a word."""
        literal, compiled = word.encode(), re.compile(pattern.encode())
        for source in self._sources:
            if literal not in source.content:
                continue
            for number, line in enumerate(source.lines, 1):
                if literal in line and len(line) <= _MAX_LINE_BYTES:
                    for match in compiled.finditer(line):
                        yield Occurrence(word, source, number, match.start(), match.end())

    def is_added(self, occurrence: Occurrence) -> bool:
        """Whether the change wrote this line. Its author knew of the removal, so the name may mean something else."""
        return occurrence.line in self._added_lines[occurrence.path]

    def _paths_holding(self, words: Collection[str]) -> list[str]:
        return [
            path
            for path in paths_holding(self.index, words)
            if not _PROSE_OR_HISTORY.search(path) and not is_vendored(path)
        ]


def paths_holding(index: ContractIndex, words: Collection[str]) -> list[str]:
    """Returns the text files at the head that contain one of these strings."""
    commit = index.workspace.tree(Side.NEW).commit
    patterns = "\n".join(words).encode()
    listing = index.workspace.git.run(
        "grep", "-lIFz", "--no-color", "-f", "-", commit, "--", *_UNSEARCHED, stdin=patterns, ok=(0, 1)
    )
    return [decode_path(entry[len(commit) + 1 :]) for entry in listing.split(b"\0") if entry]
