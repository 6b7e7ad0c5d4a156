"""Counts the work of a round in a repository that the cache has seen, and checks that the cache changes no result."""

from collections import Counter

import pytest

from reviewd.changemap import CodeIndex, batches, imports, parsing, snapshot, syntax
from reviewd.changemap.batches import in_batches
from reviewd.contracts import ContractIndex, files, find_contracts, map_with_contracts
from reviewd.git.command import Git, verb_of
from reviewd.git.mirror import ChangeRefs, Remote
from reviewd.git.tree import Tree
from reviewd.rounds.fetching import fetch
from tests.support import Repository, a_change

ORDERS = {
    "shop/__init__.py": "",
    "tools/deep/notes.md": "",
    "shop/orders/prices.py": "def price(order):\n    return 1\n",
    "shop/web/views.py": """
        from flask import Flask
        from shop.orders.prices import price
        from shop.tax import rates
        import tools.deep

        app = Flask(__name__)

        @app.get("/price")
        def show():
            return price(None)
    """,
}
EDIT = {"shop/orders/prices.py": "def price(order):\n    return 2\n"}
OTHER_EDIT = {"shop/orders/prices.py": "def price(order):\n    return 3\n"}


def bystanders(count):
    text = "from shop.stock import item0\n\ndef count{0}():\n    return {0}\n"
    return {f"shop/stock/item{number}.py": text.format(number) for number in range(count)}


def analyse(workspace, cache):
    index = ContractIndex(CodeIndex(workspace, cache), cache)
    return map_with_contracts(index), find_contracts(index)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "MEAN_BATCH_SIZE", 4)


@pytest.fixture
def work(monkeypatch):
    """How often each costly step is taken, and each git command run."""
    counts = Counter()

    def count(owner, attribute, name):
        original = getattr(owner, attribute)

        def counted(*args, **options):
            counts[name(*args) if callable(name) else name] += 1
            return original(*args, **options)

        monkeypatch.setattr(owner, attribute, counted)

    count(Git, "run", lambda git, *args: f"git {verb_of(args)}")
    count(syntax, "parse_tree", "parses")
    count(parsing, "parse_tree", "parses of imports")
    count(snapshot.SourceFile, "__init__", "files opened")
    count(imports, "resolve_file_imports", "files whose imports are resolved")
    count(files, "_read", "files given to a reader")
    return counts


def test_the_work_of_a_small_change_does_not_grow_with_the_repository(tmp_path, work):
    counted = []
    for size in (20, 200):
        repo, cache = Repository(tmp_path / f"repo{size}"), tmp_path / f"cache{size}"
        analyse(repo.workspace(ORDERS | bystanders(size), EDIT), cache)
        workspace = repo.workspace({"shop/orders/new.py": "import os\n"}, OTHER_EDIT)
        work.clear()
        analyse(workspace, cache)
        counted.append(work.copy())
    small, large = counted
    assert large <= small
    assert large["git ls-tree"] == 1
    assert large["parses"] <= 2, "all readers share one tree of each version of the edited file"


@pytest.mark.parametrize(
    "in_between",
    [
        {"shop/tax/rates.py": "RATE = 1\n"},
        {"shop/stock/item0.py": None},
        {"tools/deep/er/build.py": ""},
        {"shop/stock/item7.py": "from shop.orders.prices import price\n\ndef count7():\n    return price(7)\n"},
        {"shop/stock/item7.py": ORDERS["shop/web/views.py"].replace("/price", "/stock")},
    ],
    ids=["an import gets a target", "a target goes", "a folder becomes a module", "a new caller", "a new route"],
)
def test_a_cache_from_an_earlier_commit_changes_no_result(repo, tmp_path, in_between):
    analyse(repo.workspace(ORDERS | bystanders(20), EDIT), tmp_path / "warm")
    later = repo.workspace(in_between, OTHER_EDIT | {"shop/web/more.py": "", "shop/stock/more.py": ""})
    assert analyse(later, tmp_path / "warm") == analyse(later, tmp_path / "cold")


def test_an_edited_manifest_redirects_the_cached_imports_of_other_files(repo, tmp_path):
    def config(folder):
        return {"tsconfig.json": f'{{"compilerOptions": {{"paths": {{"@lib": ["./{folder}/index.ts"]}}}}}}'}

    sources = {f"{name}/index.ts": "export const rate = 1;\n" for name in ("old", "new")}
    sources |= {"app/main.ts": 'import { rate } from "@lib";\n', "app/other.ts": ""}
    sources |= {f"notes/{number}.md": "" for number in range(20)}
    first, _ = analyse(repo.workspace(sources | config("old"), {"app/other.ts": "let a;\n"}), tmp_path)
    second, _ = analyse(repo.workspace(config("new"), {"app/other.ts": "let b;\n"}), tmp_path)
    assert [dependency.target for dependency in first.dependencies] == ["old"]
    assert [dependency.target for dependency in second.dependencies] == ["new"]


def test_a_new_go_package_becomes_the_target_of_cached_imports(repo, tmp_path):
    sources = {"go.mod": "module shop\n", "web/a.go": 'package web\n\nimport "shop/tax.v2"\n'}
    sources |= {f"web/notes/{number}.md": "" for number in range(20)}
    first, _ = analyse(repo.workspace(sources, {"web/z.go": "package web\n"}), tmp_path)
    second, _ = analyse(repo.workspace({"tax.v2/a.go": "package tax\n"}, {"web/z.go": "package web\n\n"}), tmp_path)
    assert first.dependencies == []
    assert [dependency.target for dependency in second.dependencies] == ["tax.v2"]


def test_a_new_file_leaves_the_other_batches_alone():
    paths = [f"src/{number:03}.py" for number in range(200)]
    more = sorted([*paths, "src/100a.py"])
    before, after = in_batches(paths, paths), in_batches(more, more)
    assert [path for batch in after for path in batch.paths] == more
    assert len(before) > 20
    assert len({batch.key for batch in before} - {batch.key for batch in after}) <= 1


def test_a_tree_that_is_listed_by_its_difference_equals_one_listed_afresh(repo):
    base = repo.commit({"a/b": "1", "a.b": "2", "gone": "3", "to folder": "4", "tab\there": "5", "to module": "6"})
    repo.commit({"gone": None, "to folder": None, "to module": None, "a/a": "7", "tab\there": "8", "é": "9"})
    repo.commit({"to folder/file": "10"})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{base},to module")
    repo.git("update-index", "--chmod=+x", "a.b")
    repo.git("commit", "-m", "Add a submodule")
    git = Git(repo.path)
    for one, other in ((base, "HEAD"), ("HEAD", base)):
        derived, listed = Tree(git, one, similar=Tree(git, other)), Tree(git, one)
        assert list(derived.entries.rows.items()) == list(listed.entries.rows.items())


def test_a_head_and_its_target_take_one_fetch(repo, home, work):
    base = repo.commit(ORDERS)
    repo.branch("topic")
    change = a_change(head=repo.commit(EDIT))
    workspace = fetch(home, change, ChangeRefs(Remote(str(repo.path)), "refs/heads/topic", "refs/heads/main"))
    assert (workspace.base, workspace.head) == (base, change.head)
    assert work["git fetch"] == 1
