"""A round's work grows no faster than its change, and each limit on it is stated. `benchmarks.limits` has the times."""

import sys
from functools import partial

import pytest

from reviewd.changemap import flow, index
from reviewd.config import Settings
from reviewd.contracts import extraction
from reviewd.contracts.api import changes as api_changes
from reviewd.contracts.api import edits as api_edits
from reviewd.contracts.doubts import MAX_DIFFERENCES, TOO_MANY
from reviewd.contracts.tables import edges
from reviewd.records.changemap import NodeKind
from reviewd.rounds import RoundRunner
from reviewd.rounds.choosing import open_change
from tests.standins.large_changes import ONE_FILE, create_repository, one_file

pytestmark = pytest.mark.long


@pytest.fixture
def mapped(home, tmp_path):
    """The round of a generated change, with its page."""

    def review(shape, lines):
        create_repository(folder := tmp_path / f"lines{lines}", partial(shape, lines))
        opened = open_change(home, Settings(), "main...topic", folder, None, everything=False, uncommitted=False)
        with opened as (change, origin):
            return RoundRunner(home, Settings()).map(change, origin, "No model.")

    return review


def lines_executed(work):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    previous = sys.gettrace()
    sys.settrace(lambda frame, *_: trace if frame.f_globals.get("__name__", "").startswith("reviewd.") else None)
    try:
        work()
    finally:
        sys.settrace(previous)
    return count


@pytest.mark.parametrize("name", ["edited-functions", "renamed-functions", "routes", "tables"])
def test_five_times_the_lines_take_at_most_five_times_the_work(mapped, name):
    small, large = (lines_executed(partial(mapped, ONE_FILE[name], lines)) for lines in (80, 400))
    assert small < large < 5 * small


def test_a_file_with_too_many_changed_lines_is_mapped_as_a_whole_and_a_later_one_by_symbol(mapped, monkeypatch):
    monkeypatch.setattr(index, "MAX_CHANGED_LINES", 5)

    def shape(lines, version):
        yield from ONE_FILE["edited-functions"](lines, version)
        yield "shop/small.py", f"def g(): return {version}\n"

    review = mapped(shape, 10)
    assert [node.name for node in review.map.nodes] == ["g", "big.py"]
    assert review.map.limits == ["Too much changed to parse it all: shop/big.py went on the map as whole files."]


def test_symbols_past_the_limit_get_no_node_and_the_map_says_so(mapped, monkeypatch):
    monkeypatch.setattr(flow, "MAX_SYMBOLS", 3)

    def shape(lines, version):
        yield from one_file("shop/__init__.py", "def f{n}(x{v}): pass\n")(lines, version)
        yield from one_file("shop/more.py", "def g{n}(): return {v}\n")(lines, version)

    review = mapped(shape, 10)
    assert [node.name for node in review.map.nodes] == ["f0", "f1", "f2", "more.py"]
    assert "The map has the first 3 of the 10 changed symbols." in review.map.limits


def test_symbols_past_the_limit_are_not_compared_and_the_round_says_so(mapped, monkeypatch):
    for module in (flow, api_changes, api_edits):
        monkeypatch.setattr(module, "MAX_SYMBOLS", 3)

    def shape(lines, version):
        yield from one_file("shop/big.py", "def f{n}(x{v}): pass\n")(lines, version)
        yield "shop/user.py", "from shop.big import f0, f1, f2, f3, f4\nf0, f1, f2, f3, f4\n"

    review = mapped(shape, 10)
    assert [contract.name for contract in review.contracts] == ["f0", "f1", "f2"]
    assert [each.reason for each in review.not_examined] == ["only the first 3 changed symbols were compared"]


def test_contracts_past_the_limit_are_not_examined(mapped, monkeypatch):
    monkeypatch.setattr(extraction, "MAX_DIFFERENCES", 4)
    review = mapped(one_file("requirements.txt", "package{n}==1.{v}\n"), 20)
    assert len(review.contracts) == 4
    assert [each.reason for each in review.not_examined] == [TOO_MANY.reason]


@pytest.mark.parametrize(
    ("path", "item"), [("shop/big.py", 'os.environ["NAME_{n}"]\n'), ("schema.sql", "CREATE TABLE t{n} (id int);\n")]
)
def test_settings_and_tables_stop_at_the_limit(mapped, path, item):
    review = mapped(one_file(path, item, changed=1, only_in=1), MAX_DIFFERENCES + 10)
    assert len(review.contracts) == MAX_DIFFERENCES
    assert [each.reason for each in review.not_examined] == [TOO_MANY.reason]


def test_queries_are_sought_for_a_limited_number_of_tables(mapped, monkeypatch):
    searched = []
    monkeypatch.setattr(edges, "files_holding", lambda index, readers, words: searched.append(words) or [])
    review = mapped(ONE_FILE["tables"], 120)
    assert sum(node.kind is NodeKind.TABLE for node in review.map.nodes) == 60
    assert len(searched) == 50
    assert review.map.limits == ["Unchanged code was searched for queries of only 50 of the changed tables."]
