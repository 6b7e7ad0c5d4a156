"""The language's grammar, reader, layout and patterns, put together."""

import re

import tree_sitter_javascript
import tree_sitter_typescript

from reviewd.changemap.language import Language
from reviewd.changemap.languages.typescript.annotations import SIGNATURE
from reviewd.changemap.languages.typescript.layout import TypeScriptLayout
from reviewd.changemap.languages.typescript.reader import TYPES_ONLY, TypeScriptReader
from reviewd.changemap.syntax import MARKUP_SUFFIXES

# What is never closed runs to the end, so that no text is scanned twice.
_SKIM = rb"""(?x)
      / (?<= \s/ ) (?: / .* | \* [\s\S]*? (?: \*/ | \Z ) ) (?P<prose>)
    | " [^"\n]*+ " | ' [^'\n]*+ ' | ` [^`\\]*+ (?: \\[\s\S] [^`\\]*+ )*+ `?
    | (?= [ier] ) (?<! [\w.$] ) (?P<keep>
          (?: import | export ) \b [\w$*, ]{0,200}+
          (?: \{ [^{}]*+ \} \s*+ from \s*+ | (?<= from [ ] ) | (?<= import [ ] ) )
          ["'] [^"'\n]++ ["'] ;?
        | (?: require | import ) \( \s*+ ["'] [^"'\n]++ ["'] \s*+ \)
      )
"""
# A `with` block, a proxy, a call or a method with a computed key, a member assigned by a computed key, and `eval`.
_DYNAMIC = rb"""(?x)
      with (?<! [\w.$]with ) \s* \( [^\n]* \) \s* \{ | new \s+ Proxy \b | Proxy\.revocable | eval\(
    | \] (?<! ["'\d\[]\] ) (?: \?\. )? \( | (?: this | exports | prototype | globalThis | window ) \[ [^"'\d]
"""
_BINDINGS = {"variable_declarator", "pair", "method_definition", "assignment_expression", "property_signature"}
_BINDINGS |= {"public_field_definition", "field_definition"}
_RESPELLINGS = {
    # A generic call signature after a member that has no semicolon.
    rb"(?<![=(,:|&;\r])(\r?\n[ \t]+)<": rb"\1;<",
    rb"\bexport type \*": TYPES_ONLY + b" *",
    rb"<typeof import\([^()\n]*\)>": b"<any>",
}


def _respell(source: bytes) -> bytes:
    for pattern, replacement in _RESPELLINGS.items():
        source = re.sub(pattern, replacement, source)
    return source


def _grammar(suffix: str) -> object:
    if suffix == ".tsx":
        return tree_sitter_typescript.language_tsx()
    if suffix.endswith("ts") or suffix in MARKUP_SUFFIXES:
        return tree_sitter_typescript.language_typescript()
    return tree_sitter_javascript.language()


LANGUAGE = Language(
    grammar=_grammar,
    reader=TypeScriptReader,
    layout=TypeScriptLayout,
    skim=re.compile(_SKIM),
    respell=_respell,
    layout_files=(".json", "pnpm-workspace.yaml"),
    dynamic=re.compile(_DYNAMIC),
    bindings=frozenset(_BINDINGS),
    constructors=("constructor",),
    call_member=SIGNATURE,
    item_methods=frozenset({"at", "find", "findLast", "get", "pop", "shift", "deref"}),
    wrapper_methods=frozenset({"concat", "filter", "reverse", "slice", "sort", "splice", "toSorted", "values"}),
)
