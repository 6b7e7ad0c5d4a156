"""The language's grammar, reader, layout and patterns, put together."""

import re

import tree_sitter_java

from reviewd.changemap.language import Language
from reviewd.changemap.languages.java.annotations import CONSTRUCTOR
from reviewd.changemap.languages.java.expressions import OF_EVERY_OBJECT
from reviewd.changemap.languages.java.layout import JavaLayout
from reviewd.changemap.languages.java.reader import JavaReader

_SKIM = rb'''(?x)
      /\* [\s\S]*? (?: \*/ | \Z ) (?P<prose>)
    | // .* | """ [\s\S]*? """ | " (?: [^"\\\n]++ | \\. )*+ " | ' \\?. '
    | \n [ \t]*+ (?P<keep> import \s [\w\s.*$]++ ; )
    | (?<! [\w.] ) (?P<full_name> (?: [a-z] \w*+ \. ){2,}+ [A-Z] \w*+ )
'''
_ITEM_METHODS = "get getFirst getLast getOrDefault computeIfAbsent orElse orElseGet orElseThrow next peek poll pop join"
_SAME_METHODS = "stream iterator values filter sorted distinct limit skip findFirst findAny toList subList reversed"

LANGUAGE = Language(
    grammar=lambda suffix: tree_sitter_java.language(),
    reader=JavaReader,
    layout=JavaLayout,
    skim=re.compile(_SKIM),
    dynamic=re.compile(rb"\.get(Declared)?Methods?\(|newProxyInstance\("),
    bindings=frozenset({"variable_declarator"}),
    constructors=(CONSTRUCTOR,),
    item_methods=frozenset(_ITEM_METHODS.split()),
    wrapper_methods=frozenset(_SAME_METHODS.split()),
    implicit_methods=OF_EVERY_OBJECT | {CONSTRUCTOR},
    folder_modules=True,
)
