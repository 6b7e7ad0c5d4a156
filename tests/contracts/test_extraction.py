import pytest

from reviewd.changemap import CodeIndex
from reviewd.contracts import ContractIndex, extraction, find_contracts
from reviewd.contracts.compare import Declaration, compare_sets
from reviewd.contracts.extractors import Extractor
from reviewd.contracts.files import FileReader
from reviewd.contracts.syntax import text_of
from reviewd.records.contract import ContractKind


@pytest.fixture
def reads(monkeypatch):
    """Installs an extractor for which each Python assignment is a setting. Lists the paths that it parses."""
    paths = []

    def read(source):
        paths.append(source.path)
        for match in source.matches("(assignment left: (_) @name right: (_) @value)"):
            value = str(int(text_of(match["value"])))
            yield Declaration(ContractKind.SETTING, text_of(match["name"]), source.path, 1, value)

    reader = FileReader("assignments", r"\.py$", read, marker=b"=")

    def find(index):
        return compare_sets(index.base.facts(reader), index.head.facts(reader)) if index.is_touched(reader) else []

    monkeypatch.setattr(extraction, "EXTRACTORS", [Extractor("settings", find)])
    return paths


def test_the_sets_are_compared_so_a_move_changes_nothing(reads, contracts):
    found = contracts({"a.py": "A = 1\nB = 1\nC = 1\n"}, {"a.py": "B = 2\nD = 1\n", "b.py": "A = 1\n"})
    assert [(each.name, each.change, each.before, each.after) for each in found] == [
        ("B", "changed", "1", "2"),
        ("D", "added", None, "1"),
        ("C", "removed", "1", None),
    ]


def test_a_change_that_cannot_bear_on_a_kind_reads_no_other_file(reads, contracts):
    assert contracts({"a.py": "A = 1\n"}, {"b.py": "print()\n", "tests/test_a.py": "T = 1\n"}) == []
    assert reads == []


def test_a_file_is_read_once_whatever_the_number_of_reviews(reads, contract_index, home):
    index = contract_index({"a.py": "A = 1\n"}, {"b.py": "B = 1\n"})
    first = find_contracts(index)
    assert find_contracts(ContractIndex(CodeIndex(index.workspace, home.cache), home.cache)) == first
    assert sorted(reads) == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("text", "reason"),
    [("A = 'one'\n", "the reader failed with ValueError"), ("def (:\nA == 1\n", "part of it could not be parsed")],
)
def test_a_file_that_cannot_be_read_is_listed_and_loses_no_contract(reads, contract_index, text, reason):
    index = contract_index({"a.py": "A = 1\n"}, {"a.py": text, "b.py": "B = 1\n"})
    assert [each.name for each in find_contracts(index)] == ["B"]
    assert [(each.path, each.subject, each.reason) for each in index.not_examined] == [("a.py", "settings", reason)]


def test_an_extractor_that_fails_is_listed(monkeypatch, contract_index):
    monkeypatch.setattr(extraction, "EXTRACTORS", [Extractor("tables", lambda index: 1 / 0)])
    index = contract_index({}, {"a.py": "A = 1\n"})
    assert find_contracts(index) == []
    assert [(each.path, each.subject) for each in index.not_examined] == [("", "tables")]
