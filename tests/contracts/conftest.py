import pytest

from reviewd.changemap import CodeIndex
from reviewd.contracts import ContractIndex, find_contracts, map_with_contracts


@pytest.fixture
def contract_index(repo, home):
    """The index of a change from the files `before` to those with `after` written over them."""
    return lambda before, after: ContractIndex(CodeIndex(repo.imported(before, after), home.cache), home.cache)


@pytest.fixture
def contracts(contract_index):
    """The contracts of a change, all of whose files must be understood."""

    def found(before, after):
        index = contract_index(before, after)
        result = find_contracts(index)
        assert index.not_examined == []
        return result

    return found


@pytest.fixture
def linked(contract_index):
    """The map of a change, with the nodes and edges that contracts add."""

    def found(before, after):
        index = contract_index(before, after)
        result = map_with_contracts(index)
        assert index.not_examined == []
        return result

    return found
