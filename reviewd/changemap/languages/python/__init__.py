"""Python."""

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

LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_python.language(),
    reader=PythonReader,
    layout=PythonLayout,
    skim=re.compile(_SKIM),
    constructors=("__init__", "__new__", "__post_init__"),
    call_member="__call__",
    item_methods=frozenset({"get", "pop", "popleft", "setdefault", "result", "__enter__", "__aenter__"}),
    same_methods=frozenset({"copy", "values", "__iter__"}),
)
