import pytest

from reviewd.changemap.components import Components

LAYERS = {
    "shop/__init__.py": "",
    "shop/api/views.py": "from shop.billing import refunds\n",
    "shop/billing/refunds.py": "from ..ledger import books\n",
    "shop/billing/other.py": "",
    "shop/jobs/worker.py": "import shop.billing.refunds\n",
    "shop/ledger/books.py": "",
}


def dependencies(found):
    return {(each.source, each.target): (each.change, each.new_cycle) for each in found.dependencies}


def many(folder, count, suffix=".py"):
    return [f"{folder}/file{number}{suffix}" for number in range(count)]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (
            ["src/web/__init__.py", "src/web/app.py", "src/web/json/tag.py", "tests/test_a.py", "docs/conf.py", "a.md"],
            {"web", "app", "json", "tests", "docs", "(root)"},
        ),
        (
            [*many("big/core", 9), *many("big/core/tests", 30), *many("big/maths", 9), "bin/x.py"],
            {"core", "maths", "bin"},
        ),
        (
            [*many("web", 8, ".ts"), *many("cli", 8, ".ts"), *many("py/api", 5), *many("py/db", 5), "vite.config.ts"],
            {"web", "cli", "api", "db", "(root)"},
        ),
        (["api/a.py", *many("billing", 3)], {"api", "billing"}),
        (
            [*many("packages/ui/src", 4, ".ts"), *many("packages/db/src", 4, ".ts"), "apps/site/a.ts"],
            {"ui", "db", "site"},
        ),
        (["main.go", "server.go", "cmd/sync/main.go", "internal/store/a.go"], {"(root)", "sync", "store"}),
        (["apps/web/a.py", "packages/web/a.py", "packages/db/a.py"], {"apps/web", "packages/web", "db"}),
        (["app/models/a.rb", "app/views/a.rb", "README.md"], {"models", "views", "(root)"}),
        (["docs/a.md", "README.md"], {"docs", "(root)"}),
    ],
)
def test_components_follow_the_repositorys_own_structure(paths, names):
    components = Components(paths)
    assert {components.name(components.of(path)) for path in paths} == names


def test_a_workspace_shows_its_packages_and_a_large_package_its_folders():
    manifests = [f"sdk/packages/{name}/package.json" for name in ("core", "ui", "shared")]
    core = [*many("sdk/packages/core/src/hub", 80, ".ts"), *many("sdk/packages/core/src/tasks", 80, ".ts")]
    rest = ["sdk/packages/core/src/tiny/a.ts", "sdk/packages/ui/a.ts", "sdk/packages/shared/a.ts"]
    components = Components([*manifests, *core, *rest, *many("app", 300, ".ts")])
    assert {components.name(key): components.group(key) for key in components.files} == {
        **dict.fromkeys(["core", "hub", "tasks"], "sdk/packages/core"),
        **dict.fromkeys(["ui", "shared"], "sdk/packages"),
        "app": "",
    }


def test_the_longest_pattern_names_a_file_and_the_rest_keep_their_folders():
    paths = ["web/a.py", "web/admin/a.py", "web/gen.py", "shop/a.py", "jobs/a.py"]
    components = Components(paths, {"admin": ["web/admin/"], "shop": ["web/", "!gen.py"]})
    assert list(map(components.name_of, paths)) == ["shop", "admin", "web", "shop/", "jobs"]


def test_new_removed_and_newly_cyclic_dependencies_are_marked(mapped):
    found = mapped(LAYERS, {"shop/billing/refunds.py": "def f():\n\n    from shop import jobs\n"})
    assert dependencies(found) == {
        ("api", "billing"): ("unchanged", False),
        ("billing", "jobs"): ("added", True),
        ("jobs", "billing"): ("unchanged", True),
        ("billing", "ledger"): ("removed", False),
    }
    added = next(each for each in found.dependencies if each.change == "added")
    assert (added.path, added.line) == ("shop/billing/refunds.py", 3)
    assert [(each.name, each.files, each.added, each.removed) for each in found.components if each.files] == [
        ("billing", 1, 3, 1)
    ]


def test_an_import_that_the_component_already_had_is_not_new(mapped):
    found = mapped(LAYERS, {"shop/billing/other.py": "from shop.ledger import books\n"})
    assert dependencies(found)["billing", "ledger"] == ("unchanged", False)


def test_an_import_for_the_type_checker_makes_no_cycle(mapped):
    source = "if typing.TYPE_CHECKING:\n    import os\n\n    from shop.jobs import (\n        worker,\n    )\n"
    found = mapped(LAYERS, {"shop/billing/other.py": source})
    assert dependencies(found)["billing", "jobs"] == ("added", False)
    assert [each.line for each in found.dependencies if each.types_only] == [4]


def test_tests_and_docstrings_make_no_dependency(mapped):
    prose = 'def f():\n    """Like so:\n\n    import shop.jobs\n    """\n# import shop.api\n'
    found = mapped(LAYERS, {"shop/billing/tests/test_a.py": "import shop.api\n", "shop/billing/other.py": prose})
    assert set(dependencies(found).values()) == {("unchanged", False)}


CRATE = {"Cargo.toml": '[package]\nname = "shop"\n', "src/db.rs": "pub fn open() {}\n", "src/main.rs": "mod db;\n"}
JAVA = "src/main/java/com/shop/"
CART = {
    f"{JAVA}db/Cart.java": "package com.shop.db;\nclass Cart {}\n",
    "Db/Cart.cs": "namespace Shop.Db;\nclass Cart {}\n",
}


@pytest.mark.parametrize(
    ("files", "path", "imported", "in_full", "unused"),
    [
        (CRATE, "src/web.rs", "use crate::db::open;\n", "fn f() { crate::db::open() }\n", "// crate::db::open\n"),
        (CRATE, "src/web.rs", "use super::db;\n", "fn f() { super::db::open() }\n", 'const A: &str = "super::db::a";'),
        (CRATE, "src/main.rs", "mod db;\nuse db::open;\n", "mod db;\nfn main() { db::open() }\n", "fn main() {}\n"),
        (CRATE, "src/main.rs", "mod db;\nuse db::open;\n", "mod db;\n", "fn main() {}\n"),
        (CART, f"{JAVA}web/A.java", "import com.shop.db.Cart;\n", "class A { com.shop.db.Cart c; }\n", "class A {}\n"),
        (CART, "Web/A.cs", "using Shop.Db;\nclass A { Cart c; }\n", "class A { Db.Cart c; }\n", "class A {}\n"),
    ],
)
def test_a_dependency_stays_while_code_names_its_target_in_full(mapped, files, path, imported, in_full, unused):
    def marks(old, new):
        found = mapped(files | {path: old}, {path: new})
        return [each.change for each in (*found.dependencies, *found.folder_dependencies) if each.change != "unchanged"]

    assert marks(imported, in_full) == marks(in_full, imported) == []
    assert marks(imported, unused) == ["removed"]
    assert marks(unused, imported) == ["added"]


@pytest.mark.parametrize(("imports", "lines"), [("// Notes", [2]), ("use axum::store;", [])])
def test_a_crate_that_is_used_by_its_path_alone_is_a_dependency(mapped, imports, lines):
    before = {f"{name}/Cargo.toml": f'[package]\nname = "{name}"\n' for name in ("store", "web")}
    before |= {"store/src/lib.rs": "pub fn open() {}\n", "web/src/lib.rs": ""}
    found = mapped(before, {"web/src/lib.rs": imports + "\nfn f() { store::open(); store::close() }\n"})
    assert [each.line for each in found.dependencies if each.change == "added"] == lines


@pytest.mark.parametrize(
    ("dynamic", "is_kept"),
    [
        ("def run(name): importlib.import_module(name)\nrun('shop.billing.refunds')\n", True),
        ("importlib.import_module(f'shop.billing.{name}')\n", True),
        ("importlib.import_module('shop.jobs.worker')\n", False),
        ("log('shop.billing.refunds')\n", False),
    ],
)
@pytest.mark.parametrize("mark", ["added", "removed"])
def test_a_module_that_is_imported_by_a_string_is_no_new_or_removed_dependency(mapped, dynamic, is_kept, mark):
    versions = [{"shop/api/views.py": LAYERS["shop/api/views.py"]}, {"shop/api/views.py": dynamic}]
    before, after = versions if mark == "removed" else reversed(versions)
    assert dependencies(mapped(LAYERS | before, after))["api", "billing"][0] == ("unchanged" if is_kept else mark)


def test_an_old_import_that_leads_elsewhere_is_no_new_or_removed_dependency(mapped):
    config = '{"compilerOptions": {"paths": {"lib": ["./%s/x.ts"]}}}'
    before = {"tsconfig.json": config % "b", "a/x.ts": 'import "lib";\n', "b/x.ts": "b();\n", "c/x.ts": "c();\n"}
    after = {"tsconfig.json": config % "c", "a/x.ts": 'a();\nimport "lib";\n', "b/x.ts": "", "c/x.ts": ""}

    found = mapped(before, after)

    assert [(link.source, link.target, link.change) for link in found.dependencies] == [("a", "c", "unchanged")]


def test_a_name_added_to_an_import_of_several_lines_makes_a_new_dependency(mapped):
    before = {"shop/__init__.py": "", "shop/a/x.py": "from shop import (\n    b,\n)\n"}
    before |= {f"shop/{name}/__init__.py": "X = 1\n" for name in "abc"}

    found = mapped(before, {"shop/a/x.py": "from shop import (\n    b,\n    c,\n)\n"})

    links = [*found.dependencies, *found.folder_dependencies]
    assert [link.target[-1] for link in links if link.change == "added"] == ["c"]


def test_a_folder_that_holds_other_components_is_only_the_rest():
    components = Components(["shop/__init__.py", "shop/api/views.py", "shop/cart.py", "README.md"])
    assert [key for key in components.files if components.is_rest(key)] == ["shop"]


def test_a_package_called_lib_keeps_its_name_and_is_labelled_by_its_path():
    components = Components([f"packages/{name}/{file}" for name in ("lib", "ui") for file in ("package.json", "a.ts")])
    labels = {components.name(key): components.label(key) for key in components.files}
    assert labels == {"packages": "packages/lib", "ui": "ui"}


def test_a_file_of_type_declarations_is_no_component():
    assert set(Components(["next-env.d.ts", "middleware.ts"]).files) == {"", "middleware.ts"}


@pytest.mark.parametrize("alias", ["@/lib/Tip", "~/lib/Tip.vue", "~~/src/lib/Tip", "$lib/Tip.vue"])
def test_the_usual_aliases_need_no_tsconfig(mapped, alias):
    before = {"web/package.json": "{}", "web/src/lib/Tip.vue": "<script>export default {}</script>\n"}
    found = mapped(before, {"web/src/views/home.js": f"import Tip from '{alias}'\n"})
    assert [link.change for link in (*found.dependencies, *found.folder_dependencies)] == ["added"]


@pytest.mark.parametrize("package", ["firebase/auth", "@firebase/auth", "#/auth"])
def test_an_unresolved_import_with_the_same_ending_hides_no_dependency_or_cycle(mapped, package):
    before = {"auth/index.ts": 'import "../ui/theme"\n', "ui/theme.ts": f'import "{package}"\n'}
    found = mapped(before, {"ui/page.ts": 'import "../auth"\n'})
    assert dependencies(found)["ui", "auth"] == ("added", True)


def test_a_standard_package_of_go_hides_no_dependency_on_its_namesake(mapped):
    before = {"go.mod": "module ex.com/m\n", "internal/http/a.go": "package http\n"}
    before |= {"internal/store/a.go": 'package store\nimport "net/http"\n'}
    found = mapped(before, {"internal/store/b.go": 'package store\nimport "ex.com/m/internal/http"\n'})
    assert dependencies(found) == {("store", "http"): ("added", False)}


def test_the_files_that_go_from_one_component_to_another_are_counted(mapped):
    old, text = "shop/ledger/old.py", "TOTAL = 1\n"
    found = mapped(LAYERS | {old: text}, {old: None, "shop/jobs/old.py": text})
    assert {each.name: each.moved_files for each in found.components if each.files} == {"ledger": 1, "jobs": 1}


@pytest.mark.parametrize(
    ("specifier", "is_listed"),
    [
        *((alias, True) for alias in ("~/rows", "#rows", "@app/rows", "rows", "../store/rows.js?worker", "@shop/ui/x")),
        *((other, False) for other in ("fs/promises", "node:test", "vue/jsx", "@a/peer/x", "estree", "./$types")),
        *((known, False) for known in ("../store/rows", "@app/old")),
    ],
)
def test_a_new_import_that_may_lead_to_unknown_code_is_listed(mapped, specifier, is_listed):
    manifest = (
        '{"dependencies": {"vue": "3", "@types/estree": "1", "@shop/ui": "*"}, "peerDependencies": {"@a/peer": "1"}}'
    )
    before = {"package.json": manifest, "ui/package.json": '{"name": "@shop/ui"}', "store/rows.js": ""}
    before |= {"web/a.js": "import '@app/old'\n"}
    found = mapped(before, {"web/a.js": f"import x from '{specifier}'\n", "web/a.test.js": "import '@app/mock'\n"})
    assert found.unresolved_imports == [specifier] * is_listed


REFUND = "from shop.ledger import books\n\ndef refund(order):\n    books.write(order)\n    return order.total\n"


def altered(found):
    return {
        (one.source, one.target): (one.is_carried, one.new_cycle)
        for one in found.dependencies
        if one.change != "unchanged"
    }


def test_an_import_that_moves_with_its_function_is_carried(mapped):
    before = LAYERS | {"shop/billing/refunds.py": REFUND + "\nRATE = 1\n"}
    after = {"shop/billing/refunds.py": "RATE = 1\n", "shop/api/refunding.py": REFUND}
    assert altered(mapped(before, after)) == {("api", "ledger"): (True, False), ("billing", "ledger"): (False, False)}


def test_moved_code_can_still_make_a_new_cycle(mapped):
    before = LAYERS | {
        "shop/api/views.py": REFUND + "\nRATE = 1\n",
        "shop/ledger/books.py": "import shop.jobs.worker\n",
    }
    before |= {"shop/jobs/worker.py": ""}
    after = {"shop/api/views.py": "RATE = 1\n", "shop/jobs/refunding.py": REFUND}
    assert altered(mapped(before, after))["jobs", "ledger"] == (False, True)


def test_a_file_that_becomes_a_folder_keeps_its_dependencies_and_its_cycle(mapped):
    before = LAYERS | {"shop/auth.py": "import shop.services\n", "shop/services.py": "import shop.auth\n"}
    after = {
        "shop/services.py": None,
        "shop/services/__init__.py": "",
        "shop/services/get.py": "from shop import auth\nA = 1\n",
    }
    found = mapped(before, after)
    assert set(altered(found).values()) == {(True, False)}
    assert not any(one.new_cycle for one in found.dependencies)


HELPER = 'def format_date(day):\n    year = day.year\n    return f"{year}-{day.month}"\n'
KEEP = "def keep():\n    return 1\n"
DROP = "def drop_all():\n    return 2\n"
PACKAGES = {f"{name}/{file}.py": "" for name in "abcd" for file in ("__init__", "x", "y")}


@pytest.mark.parametrize("receiver", ["a", "new"])
def test_a_helper_that_comes_from_an_old_cycle_hides_no_new_cycle(mapped, receiver):
    before = PACKAGES | {"b/x.py": "import a.x\nimport c.x\n", "c/x.py": "import b.x\n", "c/u.py": HELPER + KEEP}
    after = {"c/u.py": KEEP, f"{receiver}/u.py": HELPER, f"{receiver}/y.py": "import b.y\n"}
    found = mapped(before, after | {"b/y.py": f"import {receiver}.y\n"})
    assert found.moves
    assert dependencies(found)[receiver, "b"] == ("added", True)


def test_a_move_hides_no_cycle_that_an_import_for_types_closes_by_starting_to_run(mapped):
    before = PACKAGES | {"a/x.py": "if TYPE_CHECKING:\n    import b.x\n", "b/x.py": "import a.x\n"}
    found = mapped(before | {"c/u.py": HELPER + KEEP}, {"a/x.py": "import b.x\n", "c/u.py": KEEP, "d/u.py": HELPER})
    assert dependencies(found)["a", "b"] == ("unchanged", True)


@pytest.mark.parametrize(
    ("names", "is_carried"), [("format_date", True), ("drop_all", False), ("format_date, drop_all", False)]
)
def test_an_import_follows_only_the_symbols_that_moved(mapped, names, is_carried):
    before = PACKAGES | {"b/u.py": HELPER + KEEP, "c/u.py": DROP, "a/y.py": "from b.u import format_date, keep\n"}
    after = {"b/u.py": KEEP, "c/u.py": DROP + HELPER, "a/y.py": f"from b.u import keep\nfrom c.u import {names}\n"}
    assert altered(mapped(before, after)) == {("a", "c"): (is_carried, False)}


def test_a_moved_function_carries_no_import_that_it_does_not_use(mapped):
    drop = "from c.u import drop_all\ndrop_all()\n"
    before = PACKAGES | {"b/u.py": drop + HELPER, "c/u.py": DROP}
    found = mapped(before, {"b/u.py": drop, "a/y.py": drop + HELPER})
    assert found.moves
    assert altered(found) == {("a", "c"): (False, False)}


@pytest.mark.parametrize(("name", "is_carried"), [("Format", True), ("DropAll", False)])
def test_a_file_that_moves_into_a_package_carries_only_its_own_names(mapped, name, is_carried):
    moved = "package %s\n\nfunc Format(day int) int {\n\tweek := day / 7\n\treturn week + 1\n}\n"
    user = 'package a\nimport "ex.com/m/%s"\nvar A = %s\n'
    before = {"go.mod": "module ex.com/m\n", "b/format.go": moved % "b", "b/b.go": "package b\n"}
    before |= {"c/c.go": "package c\nfunc DropAll() {}\n", "a/a.go": user % ("b", "b.Format")}
    after = {"b/format.go": None, "c/format.go": moved % "c", "a/a.go": user % ("c", f"c.{name}")}
    assert altered(mapped(before, after))["a", "c"] == (is_carried, False)


def test_a_component_that_is_merged_into_another_brings_no_new_cycle(mapped):
    before = LAYERS | {"shop/db.py": "import shop.auth\n" + HELPER, "shop/auth.py": "import shop.db\n"}
    after = {"shop/db.py": None, "shop/ledger/db.py": before["shop/db.py"], "shop/auth.py": "import shop.ledger.db\n"}
    assert set(altered(mapped(before, after)).values()) == {(True, False)}


def test_a_helper_from_an_old_cycle_hides_no_cycle_of_carried_imports(mapped):
    before = PACKAGES | {"b/x.py": "import a.x\nimport c.x\n", "c/x.py": "import b.x\n", "c/u.py": HELPER + KEEP}
    after = {"c/u.py": KEEP, "a/u.py": HELPER, "d/z.py": None, "a/z.py": "import b.y\n" + DROP}
    found = mapped(before | {"d/z.py": after["a/z.py"]}, after)
    assert dependencies(found)["a", "b"] == ("added", True)
