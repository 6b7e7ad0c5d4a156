"""The map of a change, and the map of a whole repository's components."""

from collections.abc import Iterator

from reviewd.changemap.dependencies import compare, imports_between, neighbours, touched, untouched
from reviewd.changemap.flow import FlowBuilder, listed
from reviewd.changemap.index import CodeIndex, is_source
from reviewd.changemap.languages import language_of
from reviewd.records.changemap import ChangeMap


def map_change(index: CodeIndex) -> ChangeMap:
    """Every changed file is in it, as symbols or as a file node."""
    with index.locked():
        around, flow = _around_change(index), FlowBuilder(index)
        limits = [*_unparsed(index), *flow.limits()]
        return around.but(nodes=flow.nodes(), edges=flow.edges(), limits=limits)


def map_components(index: CodeIndex) -> ChangeMap:
    """All the components and dependencies at the head. A file belongs to the one with the longest path around it."""
    with index.locked():
        components = index.components
        imports = imports_between(index.head, components, index.head.languages)
        paths = {components.of(path) for path in index.head.paths}
        return ChangeMap(
            components=[untouched(path, components) for path in sorted(paths)],
            dependencies=[each for pair, each in compare(imports, imports, components).items() if paths >= set(pair)],
        )


def _around_change(index: CodeIndex) -> ChangeMap:
    components, diffs = index.components, index.workspace.files
    languages = dict.fromkeys(language for diff in diffs if (language := language_of(diff.path)))
    before, after = (imports_between(snapshot, components, languages) for snapshot in (index.base, index.head))
    dependencies = compare(before, after, components)
    shown = touched(diffs, index.base, index.head, components)
    shown |= {path: untouched(path, components) for path in neighbours(shown, dependencies)}
    return ChangeMap(
        components=list(shown.values()),
        dependencies=[each for (source, target), each in dependencies.items() if source in shown and target in shown],
    )


def _unparsed(index: CodeIndex) -> Iterator[str]:
    parsed = {diff.path for diff in index.parsed_diffs}
    if left := [diff.path for diff in index.workspace.files if is_source(diff) and diff.path not in parsed]:
        yield f"Too much changed to parse it all: {listed(left)} went on the map as whole files."
    files = (index.head.files.get(diff.path) for diff in index.parsed_diffs)
    if broken := [file.path for file in files if file and file.facts.broken]:
        yield f"Parts of {listed(broken)} could not be parsed, so symbols and calls there may be missing."
