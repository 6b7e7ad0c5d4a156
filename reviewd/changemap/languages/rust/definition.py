"""The language's grammar, reader, layout and patterns, put together."""

import re

import tree_sitter_rust

from reviewd.changemap.language import Language
from reviewd.changemap.languages.rust.layout import RustLayout
from reviewd.changemap.languages.rust.paths import implied_imports
from reviewd.changemap.languages.rust.reader import RustReader

# An indented `use super::…` is left out: in an inline module it means the file itself.
_SKIM = rb"""(?x)
      // .* (?P<prose>)
    | /\* [\s\S]*? (?: \*/ | \Z ) | r (\#+) " [\s\S]*? (?: " \2 | \Z )
    | " (?: [^"\\]++ | \\[\s\S] )*+ " | ' \\?. '
    | \n \#\[cfg\(test\)\] [^;{]*+ (?: ; | \{ .* \} ;? | \{ [\s\S]*? \n\} )
    | \n (?: [ \t]++ (?! .* \b super \b ) )? (?P<keep> (?: pub (?: \( [^)]* \) )? [ ] )? use \s [^;]++ ; )
    | (?<! [\w:.$] ) (?: use \s [^;]++ ; | (?P<full_name> [a-z_] \w*+ (?: :: \w++ )++ ) )
"""
_ITEM_METHODS = "unwrap expect unwrap_or unwrap_or_else unwrap_or_default borrow borrow_mut or_default or_insert_with"
_SAME_METHODS = """
    iter iter_mut into_iter drain cloned copied rev filter skip take peekable chain collect to_vec
    get get_mut first last first_mut last_mut next peek pop find as_ref as_mut as_deref as_slice
    ok ok_or ok_or_else or or_else map_err context with_context lock read write upgrade
"""
_DERIVED_METHODS = (
    "default clone eq cmp partial_cmp hash fmt from into try_from from_str to_string serialize deserialize"
)

LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_rust.language(),
    reader=RustReader,
    layout=RustLayout,
    skim=re.compile(_SKIM),
    implied_imports=implied_imports,
    bindings=frozenset({"field_declaration", "let_declaration"}),
    item_methods=frozenset(_ITEM_METHODS.split()),
    wrapper_methods=frozenset(_SAME_METHODS.split()),
    implicit_methods=frozenset(_DERIVED_METHODS.split()),
)
