"""Questions to the index, its cache, and users in other repositories."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from reviewd.changemap import CodeIndex, map_change, parsing, with_users_elsewhere
from reviewd.contracts import ContractIndex, map_with_contracts
from reviewd.records.diff import Side
from tests.support import Repository

BEFORE = {
    "pay/__init__.py": "from .cards import charge\n",
    "pay/cards.py": "def charge(): 1\ndef void(): ...\nclass Card:\n    def charge(self):\n        charge()\n",
    "use.py": "from pay.cards import Card\ndef buy(card: Card): card.charge()\n",
}
AFTER = {"pay/cards.py": BEFORE["pay/cards.py"].replace("charge(): 1\ndef void(): ...", "charge(now): 2")}


@pytest.fixture
def index(indexed):
    return indexed(BEFORE, AFTER)


def test_a_name_is_bare_qualified_or_an_id(index):
    def found(name):
        return [node.id for node in index.definitions(name)]

    assert found("charge") == ["pay/cards.py::charge", "pay/cards.py::Card.charge"]
    assert found("Card.charge") == found("Card::charge()") == ["pay/cards.py::Card.charge"]
    assert found("pay/cards.py::charge") == found("pay.cards.charge") == ["pay/cards.py::charge"]
    assert found("void") == found("") == found("(") == []
    assert index.definitions("buy")[0].signature == "def buy(card: Card)"
    assert [(edge.source, edge.path, edge.line) for edge in index.callers("Card.charge")] == [
        ("use.py::buy", "use.py", 2)
    ]


def test_a_line_belongs_to_its_innermost_symbol_or_its_file(index):
    assert index.node_at("pay/cards.py", 4).name == "Card.charge"
    assert index.node_at("pay/cards.py", 2).name == "Card"
    assert index.node_at("pay/cards.py", 2, Side.OLD).change == "removed"
    assert [index.node_at(path, 1).id for path in ("use.py", "nowhere.txt")] == ["use.py", "nowhere.txt"]


def test_threads_share_an_index(index):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(index.callers, ["charge"] * 8))
    assert len(answers[0]) == 2
    assert answers == [answers[0]] * 8


def test_a_second_map_parses_nothing(index, home, monkeypatch):
    first = map_change(index)
    monkeypatch.delattr(parsing, "parse")
    assert map_change(CodeIndex(index.workspace, home.cache)) == first


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: shutil.rmtree(file.parent),
        lambda file: file.write_bytes(b"not a database" * 100),
        lambda file: file.write_bytes(file.read_bytes()[:5000]),
        lambda file: file.write_bytes(file.read_bytes().replace(b"\x78\x01", b"\x78\x02")),
        lambda file: (file.unlink(), file.mkdir()),
    ],
    ids=["deleted", "overwritten", "cut short", "values damaged", "a folder"],
)
def test_a_damaged_cache_changes_nothing(index, home, damage):
    first = map_change(index)
    damage(home.cache / "maps.sqlite")
    assert map_change(CodeIndex(index.workspace, home.cache)) == first


def test_users_in_a_related_repository_are_found(index, home, tmp_path):
    files = {
        "app.py": "import pay\nfrom pay.cards import void\ndef order(): pay.charge()\ndef cancel(): void()\n",
        "own.py": "def charge(): ...\ndef unrelated(): charge()\n",
    }
    related = {"alice/site": CodeIndex(Repository(tmp_path / "site").workspace(files, {}), home.cache)}
    found = with_users_elsewhere(map_change(index), index, related)
    assert {node.id for node in found.nodes if node.repo} == {"alice/site:app.py::order", "alice/site:app.py::cancel"}
    assert {(edge.source, edge.target) for edge in found.edges if edge.path == "app.py"} == {
        ("alice/site:app.py::order", "pay/cards.py::charge"),
        ("alice/site:app.py::cancel", "pay/cards.py::void"),
    }


def test_a_changed_route_is_sought_by_its_path_in_any_language(indexed, home, tmp_path):
    source = '@app.post("/orders/<id>/refund")\ndef refund(id): %s\n'
    index = indexed({"api.py": source % "1"}, {"api.py": source % "2"})
    files = {"client.rb": 'a = 1\npost("#{host}/orders/#{id}/refund")\nget("/orders/7/refunded")\n'}
    related = {"alice/site": CodeIndex(Repository(tmp_path / "site").workspace(files, {}), home.cache)}
    found = with_users_elsewhere(map_with_contracts(ContractIndex(index, home.cache)), index, related)
    assert [(edge.source, edge.target, edge.line) for edge in found.edges] == [
        ("alice/site:client.rb", "api.py::refund", 2)
    ]
