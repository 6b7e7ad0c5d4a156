import marshal

import pytest

from reviewd.contracts.compare import Declaration
from reviewd.contracts.packing import pack, unpack
from reviewd.contracts.routes.values import CallValue, SourceSite
from reviewd.records.contract import Column, ContractKind


def test_facts_come_back_from_the_cache_as_they_were():
    table = Declaration(ContractKind.TABLE, "orders", "a.sql", 1, columns=(Column(name="id"),))
    facts = [table, CallValue(None, {0: "/x", "key": SourceSite("1-2", 1)}, SourceSite("0-3")), frozenset({"a"})]
    assert repr(unpack(marshal.loads(marshal.dumps(pack(facts))))) == repr(facts)


@pytest.mark.parametrize("name", ["pathlib:Path", "reviewd.contracts.files:ResultCache"])
def test_only_value_types_are_constructed(name):
    with pytest.raises(TypeError, match="is not a type"):
        unpack((name, "x"))
