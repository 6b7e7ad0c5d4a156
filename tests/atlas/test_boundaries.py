import json
from functools import cache
from pathlib import Path

import pytest

from reviewd.atlas import summaries
from reviewd.atlas.system_file import SystemSource
from reviewd.errors import Misuse
from tests.support import reviewd

SYSTEM = """\
[components]
web = ["web/"]
store = ["store/", "migrations/"]

[[boundaries]]
from = "web"
never = ["store"]
because = "Views go through the shop."
"""
FILES = {
    ".reviewd/system.toml": SYSTEM,
    "web/views.py": "from shop import cart\n",
    "web/old.py": "from store import rows\n",
    "shop/cart.py": "from store import rows\n",
    "store/rows.py": "ROWS = []\n",
    "migrations/first.py": "",
}
CROSSING = {"web/views.py": "from shop import cart\nfrom store import rows\n"}


def review(repo, edits, files=FILES):
    repo.commit(files)
    repo.commit(edits)
    return json.loads(reviewd("review", "HEAD^...HEAD", "--map-only", "--json", cwd=repo.path).stdout)


def crossings(record):
    return [(signal["path"], signal["line"]) for signal in record["signals"] if signal["check"] == "boundary"]


def test_a_new_import_across_a_boundary_is_a_signal_even_if_the_change_deletes_the_boundary(repo, home):
    record = review(repo, CROSSING | {".reviewd/system.toml": ""})
    assert crossings(record) == [("web/views.py", 2)]
    messages = {signal["check"]: signal["message"] for signal in record["signals"]}
    assert messages["boundary"] == "Imports store/rows.py, but web never imports store. Views go through the shop."
    assert "review_rules" in messages
    page = Path(record["page"]).read_text()
    assert "It breaks a boundary" in page
    assert '<g class="alarm" data-source="web" data-target="store">' in page


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ({"web/old.py": "import os\nfrom store import rows\n"}, []),
        ({"web/old.py": None, "web/older.py": FILES["web/old.py"]}, []),
        ({"store/rows.py": None, "store/lines.py": "ROWS = []\n", "web/old.py": "from store import lines\n"}, []),
        ({"web/test_views.py": "from store import rows\n"}, []),
        ({"shop/cart.py": None, "web/cart.py": FILES["shop/cart.py"]}, [("web/cart.py", 1)]),
    ],
    ids=["shifted", "importer renamed", "target renamed", "test", "moved across"],
)
def test_only_an_import_that_newly_crosses_counts(repo, home, edits, expected):
    assert crossings(review(repo, edits)) == expected


def test_a_go_package_belongs_where_its_files_do(repo, home):
    system = '[components]\nstore = ["db/*.go"]\n[[boundaries]]\nfrom = "web"\nnever = "store"\n'
    files = {".reviewd/system.toml": system, "go.mod": "module shop\n", "db/a.go": "package db\n"}
    assert crossings(review(repo, {"web/a.go": 'package web\n\nimport "shop/db"\n'}, files)) == [("web/a.go", 3)]


def test_the_persons_own_file_wins(repo, home):
    own = home.guidance / "repos" / repo.path.name / "system.toml"
    own.parent.mkdir(parents=True)
    own.write_text('[components]\nfront = ["web/"]\n')
    record = review(repo, CROSSING)
    assert crossings(record) == []
    assert [part["name"] for part in record["map"]["components"] if part["files"]] == ["front"]


@pytest.mark.parametrize(
    ("text", "note"),
    [(SYSTEM.replace('never = ["store"]', 'never = ["stor"]'), "Did you mean store?"), ("[[", "is not valid TOML")],
)
def test_a_faulty_file_is_reported_and_does_not_stop_the_review(repo, home, text, note):
    record = review(repo, CROSSING, FILES | {".reviewd/system.toml": text})
    assert note in " ".join(record["notes"])


def test_the_file_may_be_saved_as_on_windows():
    saved = SystemSource("system.toml", SYSTEM.replace("\n", "\r\n").encode("utf-8-sig"))
    assert saved.parse() == SystemSource("system.toml", SYSTEM.encode()).parse()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"[component]\n", "there is no key component"),
        (b'[boundaries]\nfrom = "a"\n', "double brackets"),
        (b'[[boundaries]]\nfrom = "a"\n', r"boundaries\[1\].never is missing"),
        (b"[components]\nweb = ['web\\views']\n", "not with a backslash"),
        (SYSTEM.encode("utf-16"), "Save it as UTF-8"),
        (b"#" * 100_001, "larger than"),
    ],
    ids=["key", "brackets", "missing", "backslash", "utf-16", "large"],
)
def test_a_fault_is_named(content, message):
    with pytest.raises(Misuse, match=message):
        SystemSource("system.toml", content).parse()


def test_a_package_of_mocks_is_test_code_that_can_cross_a_boundary(repo, home):
    files = {".reviewd/system.toml": SYSTEM, "go.mod": "module ex.com/m\n"}
    files |= {"web/a.go": "package web\n", "store/a.go": "package store\n"}
    mock = 'package mocks\nimport "ex.com/m/store"\nfunc A() int { return store.A() }\n'
    record = review(repo, {"web/mocks/a.go": mock, "web/mocks/a_test.go": mock}, files)
    assert crossings(record) == [("web/mocks/a.go", 2)]
    assert {node["test"] for node in record["map"]["nodes"] if node["path"] == "web/mocks/a.go"} == {True}


def test_an_upgrade_makes_new_summaries_and_keeps_what_the_person_has_seen(repo, home, tmp_path, monkeypatch):
    def crossings_found_by(source):
        (tmp_path / "source" / "reader.py").write_text(source)
        monkeypatch.setattr(summaries, "code_version", cache(summaries.code_version.__wrapped__))
        atlas = json.loads(reviewd("atlas", "--json", "--since", "7d", cwd=repo.path).stdout)
        return len(atlas["commits"][0]["crossings"])

    repo.commit(FILES)
    repo.commit(CROSSING)
    (tmp_path / "source").mkdir()
    monkeypatch.setattr(summaries, "_SOURCE", tmp_path / "source")
    with monkeypatch.context() as earlier:
        earlier.setattr(summaries, "imports_of", lambda snapshot, path: [])
        assert crossings_found_by("# earlier") == 0
    reviewd("atlas", cwd=repo.path)
    [seen] = home.atlas.glob("*/seen.json")
    marks = seen.read_text()

    assert crossings_found_by("# earlier") == 0
    assert crossings_found_by("# later") == 1
    assert seen.read_text() == marks
