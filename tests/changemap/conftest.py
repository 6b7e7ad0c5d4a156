import pytest

from reviewd.changemap import CodeIndex, map_change
from reviewd.contracts import ContractIndex, map_with_contracts


@pytest.fixture
def indexed(repo, home):
    """The index of a change from the files `before` to those with `after` written over them."""
    return lambda before, after, **options: CodeIndex(repo.imported(before, after, **options), home.cache)


@pytest.fixture
def mapped(indexed):
    return lambda before, after, **options: map_change(indexed(before, after, **options))


@pytest.fixture
def mapped_with_routes(indexed, home):
    def found(before, after, **options):
        return map_with_contracts(ContractIndex(indexed(before, after, **options), home.cache))

    return found


@pytest.fixture
def edges(mapped):
    """All the edges of one kind among these files, as `source -> target` with the nodes' ids."""

    def found(files, kind="call"):
        return {f"{edge.source} -> {edge.target}" for edge in mapped({}, files).edges if edge.kind == kind}

    return found
