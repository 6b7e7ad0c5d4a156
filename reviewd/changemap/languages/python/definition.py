"""The language's grammar, reader, layout and patterns, put together."""

import re

import tree_sitter_python

from reviewd.changemap.language import Language
from reviewd.changemap.languages.python.layout import PythonLayout
from reviewd.changemap.languages.python.reader import PythonReader

_SKIM = rb"""(?x)
      \"\"\" (?P<formatted> (?<=f...) )? [^"\\]*+ (?: (?: \\[\s\S] | "(?!"") ) [^"\\]*+ )*+ \"\"\"
          (?(formatted) | (?P<prose>) )
    | \'\'\' [\s\S]*? \'\'\' | " [^"\n]*+ " | ' [^'\n]*+ ' | \# .*
    | \n [ \t]*+ (?P<keep>
          if [ ] (?:\w+\.)? TYPE_CHECKING: .* \s*\n (?P<indent>[ \t]+) .* (?: \s*\n (?P=indent) .* )*
        | (?: from [ ] [\w. ]+ [ ] )? import \b (?: [ ]* \( [^)]* \) | (?: .* \\\r?\n )* .* )
      )
"""
# Attributes that are looked up or set by a computed name, and code that is built as text.
_DYNAMIC = rb"""(?x)
      __getattr(?:ibute)?__ | [gs]etattr\( [^,\n]*+ , \s*+ (?! ["']\w+["'] \s* [,)] )
    | globals\(\) | (?<![\w.]) e(?:val|xec)\(
"""

LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_python.language(),
    reader=PythonReader,
    layout=PythonLayout,
    skim=re.compile(_SKIM),
    imports_spell_targets=True,
    layout_files=("__init__.py",),
    dynamic=re.compile(_DYNAMIC),
    bindings=frozenset({"assignment"}),
    constructors=("__init__", "__new__", "__post_init__"),
    call_member="__call__",
    item_methods=frozenset({"get", "pop", "popleft", "setdefault", "result", "__enter__", "__aenter__"}),
    wrapper_methods=frozenset({"copy", "values", "__iter__"}),
)
