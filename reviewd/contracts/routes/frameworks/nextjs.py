"""Next.js, where a file's path is the route: `app/**/route.ts`, and the files under `pages/api/`."""

import re
from collections.abc import Iterator

from reviewd.changemap.reader import child_nodes, line_of
from reviewd.contracts.files import FileReader
from reviewd.contracts.routes.facts import ANY, METHODS, Fact, Route
from reviewd.contracts.routes.languages.javascript import evaluator_for
from reviewd.contracts.routes.values import THIS_FILE, Member
from reviewd.contracts.syntax import SourceText, text_of

# A project may itself be in a folder named `app`, with the router's folder in its `src`.
_FILE = (
    r"(?:^|/)(?:app/(?!src/app/|app/)(?P<app>(?:.*/)?)route|pages/(?P<pages>api/.*?)(?:/index)?(?<!\.d))\.[cm]?[jt]sx?$"
)
_NOT_IN_URL = re.compile(r"\(.*\)|@.*")

_EXPORTS = """
(export_statement declaration: (function_declaration name: (_) @name))
(export_statement declaration: (_ (variable_declarator name: (identifier) @name)))
(export_statement declaration: (_ (variable_declarator name: (object_pattern) @names)))
(export_specifier (identifier) @name .)
(export_statement "default" @name)
"""


def read_routes(source: SourceText) -> Iterator[Fact]:
    file = re.search(_FILE, source.path)
    assert file
    segments = (file["pages"] or file["app"]).split("/")
    if not file["pages"] and any(segment.startswith("_") for segment in segments):
        return  # A private folder.
    path = "/".join(segment for segment in segments if not _NOT_IN_URL.fullmatch(segment)).replace("%5F", "_")

    for match in source.matches(_EXPORTS):
        for node in child_nodes(match["names"]) if "names" in match else [match["name"]]:
            name = text_of(node.child_by_field_name("value") or node)
            is_handler = name == "default" if file["pages"] else name in METHODS
            if is_handler:
                handler = evaluator_for(source).value(node) if node.type == "identifier" else None
                yield Route(
                    None, ANY if file["pages"] else name, path, handler or Member(THIS_FILE, name), line_of(node)
                )


READER = FileReader("next.js", _FILE, read_routes)
