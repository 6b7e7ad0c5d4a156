"""The language's grammar, reader, layout and patterns, put together."""

import re

import tree_sitter_go

from reviewd.changemap.language import Language
from reviewd.changemap.languages.go.annotations import UNDERLYING
from reviewd.changemap.languages.go.layout import GoLayout
from reviewd.changemap.languages.go.reader import GoReader

# Imports come first in a file, so the rest of it is skipped in one step.
_SKIM = rb"""(?x)
      // .* | /\* [\s\S]*? (?: \*/ | \Z )
    | \n (?: func | type | var | const ) \b [\s\S]*
    | \n (?P<keep> import \s* (?: \( (?: [^)/"]++ | "[^"\n]*" | //.* | / )*+ \)? | .* ) )
"""
# Where a group of declarations ends is not evident, so it is taken to reach to the next function.
_DECLARATIONS = rb"""(?x)
      (?: type | var | const ) \s*+ \( [\s\S]*? (?= \nfunc [ ] | \Z )
    | (?: func | type | var | const ) [ \t]++ [\w\x80-\xff]++ (?: \s*+ , \s*+ [\w\x80-\xff]++ )*+
"""
_NEW_OF_VALUE = re.compile(
    rb"(?<![\w.])(?<!func )new(?=\((?!(?:struct|interface|func)\b|[A-Za-z_*\[][\w.*\[\], ]*+(?:\)|(?<=interface)\{)))"
)


def _respell(source: bytes) -> bytes:
    """Writes Go 1.26's `new(value)` as `&(value)`. The grammar takes only a type there."""
    return _NEW_OF_VALUE.sub(b"&  ", source)


LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_go.language(),
    reader=GoReader,
    layout=GoLayout,
    respell=_respell,
    skim=re.compile(_SKIM),
    declarations=re.compile(_DECLARATIONS),
    imports_spell_targets=True,
    layout_files=("go.mod",),
    dynamic=re.compile(rb"\.MethodByName\("),
    bindings=frozenset({"field_declaration"}),
    call_member=UNDERLYING,
    shallowest_first=True,
    folder_modules=True,
)
