"""The map says "removed", "new", "still used" and "no test calls" only where they are true."""

import pytest

from reviewd.changemap import map_change, with_headings

HELPERS = "import { wrap } from 'lib'\nfunction work() {}\n"


def marks(change_map):
    return {node.name: node.change for node in change_map.nodes if node.change != "unchanged"}


def altered_edges(change_map):
    return {(edge.source, edge.target, edge.change) for edge in change_map.edges if edge.change != "unchanged"}


def still_used(change_map):
    removed = {node.id for node in change_map.nodes if node.change == "removed"}
    return {edge.target for edge in change_map.edges if edge.target in removed and edge.change != "removed"}


def node(change_map, name):
    return next(node for node in change_map.nodes if node.name == name)


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize(
    ("path", "source", "old", "new", "name"),
    [
        (
            "a.ts",
            HELPERS + "function make() {\n  const run = %s\n  return run\n}\n",
            "() => { work() }",
            "wrap(() => { work() })",
            "make.run",
        ),
        (
            "a.ts",
            HELPERS + "class Job {\n  %s\n}\nfunction use(job: Job) { job.run() }\n",
            "run() { work() }",
            "run = wrap(() => { work() })",
            "Job.run",
        ),
        (
            "a.py",
            "def work(): ...\nclass Job:\n    %s\n",
            "def run(self): work()",
            "run = wrap(lambda self: work())",
            "Job.run",
        ),
        ("a.go", "package a\nfunc work() {}\n%s { work() }\n", "func run()", "var run = func()", "run"),
    ],
)
def test_a_function_that_is_wrapped_or_becomes_a_field_is_changed(mapped, path, source, old, new, name, backwards):
    before, after = (new, old) if backwards else (old, new)
    found = mapped({path: source % before}, {path: source % after})
    assert marks(found) == {name: "changed"}
    assert altered_edges(found) == set()
    assert (f"{path}::{name}", f"{path}::work") in {(edge.source, edge.target) for edge in found.edges}


PAY = "def pay(order):\n    check(order)\n    return order.total * order.count + %s\n"
MOVE_BEFORE = {"rules.py": "def check(order): ...\n", "old.py": "from rules import check\nX = 1\n" + PAY % 1}
MOVE_AFTER = {"old.py": "X = 1\n", "new.py": "from rules import check\n" + PAY % 2}


def test_a_function_that_is_moved_and_edited_is_changed(mapped):
    found = mapped(MOVE_BEFORE, MOVE_AFTER)
    assert (node(found, "pay").change, node(found, "pay").old_id) == ("changed", "old.py::pay")
    assert altered_edges(found) == still_used(found) == set()


def test_code_that_looks_for_a_moved_function_in_its_old_place_is_shown(mapped):
    found = mapped(MOVE_BEFORE | {"use.py": "from old import pay\ndef buy(): pay(1)\n"}, MOVE_AFTER)
    assert still_used(found) == {"old.py::pay"}


def test_an_unrelated_function_with_the_same_name_is_no_move(mapped):
    found = mapped(MOVE_BEFORE, MOVE_AFTER | {"new.py": "def pay(staff, month):\n    bank.send(staff.wages)\n"})
    assert {node.id: node.change for node in found.nodes if node.name == "pay"} == {
        "old.py::pay": "removed",
        "new.py::pay": "added",
    }


def test_realigning_a_block_changes_no_symbol(mapped):
    before = 'package a\nconst (\n\tA = 1\n\tB = "x y"\n)\n'
    after = 'package a\nconst (\n\tA    = 1\n\tB    = "x  y"\n\tLong = 3\n)\n'
    assert marks(mapped({"a.go": before}, {"a.go": after})) == {"B": "changed", "Long": "added"}


REQUEST = "export class Req {\n  raw = 1\n%s}\n"
USER = "import { Req } from './req'\nexport function read(req: %s) { req.headers() }\n"


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        ({"use.ts": USER % "Req"}, {"req.ts::Req.headers"}),
        ({"use.ts": USER % "Req | Request"}, set()),
        ({"use.ts": USER % "Req" + "const all = new Proxy({}, {})\n"}, set()),
        ({"use.ts": USER % "Req", "A.vue": "<p>{{ headers }}</p>"}, set()),
    ],
    ids=["certain", "a union", "a proxy", "a component"],
)
def test_still_used_needs_every_file_with_the_name_to_be_understood(mapped, others, expected):
    found = mapped({"req.ts": REQUEST % "  headers() {}\n"} | others, {"req.ts": REQUEST % ""})
    assert still_used(found) == expected


@pytest.mark.parametrize(
    ("others", "known"),
    [
        ({}, True),
        ({"b.js": "// Unlike till.ring\nexport const x = 1\n"}, True),
        ({"b.js": "export function use(till) { till.ring() }\n"}, False),
        ({"b.js": "export function use(till) { const key = 'ring'; send(till, key) }\n"}, False),
        ({"b.js": "export function use(till, ring) { till[ring]() }\n"}, False),
        ({"b.js": "export function use(till) { with (till) { ring() } }\n"}, False),
        ({"b.js": "export const till = new Proxy({}, { ring: 1 })\n"}, False),
        ({"b.js": "export function use( { ring\n"}, False),
        ({"B.vue": '<a @click="till.ring()" />'}, False),
        ({"b.html": '<a onclick="till.ring()" />'}, False),
        ({"b.rb": "page.evaluate(:ring)"}, False),
    ],
)
def test_no_test_and_no_caller_need_every_file_with_the_name_to_be_understood(mapped, others, known):
    source = "export class Till {\n  ring() { return %s }\n}\n"
    ring = node(mapped({"a.js": source % 1} | others, {"a.js": source % 2}), "Till.ring")
    assert (ring.tested, ring.callers_complete) == ((False, True) if known else (None, False))


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("class A:\n    def __enter__(self): return %s\n", "A.__enter__"),
        ("@receiver(saved)\ndef notify(): return %s\n", "notify"),
        ("class A:\n    def go(self, k): getattr(self, 'on_' + k)()\n    def on_x(self): return %s\n", "A.on_x"),
    ],
)
def test_a_function_that_may_run_without_being_named_gets_no_verdict(mapped, source, name):
    found = node(mapped({"a.py": source % 1}, {"a.py": source % 2}), name)
    assert (found.tested, found.callers_complete) == (None, False)


def test_callers_through_each_interface_are_found(indexed):
    client = "package a\ntype Client struct{}\nfunc (Client) Read() int { return %s }\n"
    users = "package a\ntype %s interface { Read() int }\nfunc use%s(r %s) { r.Read() }\n"
    before = {"client.go": client % 1, "b.go": users % ("B", "B", "B"), "c.go": users % ("C", "C", "C")}
    index = indexed(before, {"client.go": client % 2})
    assert {edge.source for edge in map_change(index).edges if edge.kind == "call"} == {"b.go::useB", "c.go::useC"}
    assert {edge.source for edge in index.callers("Client.Read") if edge.kind == "call"} == {"b.go::useB", "c.go::useC"}


@pytest.mark.parametrize(
    "before",
    [
        {"package.json": '{"workspaces": ["web", "shim"]}', "shim/inner/package.json": '{"name": "vscode"}'},
        {"pnpm-workspace.yaml": "packages:\n  - 'web'\n", "shim/inner/package.json": '{"name": "vscode"}'},
    ],
)
def test_a_package_outside_the_workspace_is_not_the_installed_one(mapped, before):
    found = mapped(before | {"shim/inner/index.js": ""}, {"web/a.ts": "import 'vscode'\n"})
    assert found.dependencies == []


def test_a_python_folder_is_not_the_installed_package_with_its_name(mapped):
    found = mapped({"docker/build.py": ""}, {"web/a.py": "import docker\nfrom docker import errors\n"})
    assert found.dependencies == []


def test_a_new_import_between_folders_of_one_component_is_recorded(mapped):
    before = {"go.mod": "module m\n", "ingest/task/a.go": "package task\n", "web/a.go": "package web\n"}
    after = {"ingest/task/a.go": 'package task\nimport "m/ingest/task/doc"\n', "ingest/task/doc/a.go": "package doc\n"}
    others = {f"web/b{number}.go": "package web\n" for number in range(3)}
    found = mapped(before | others, after)
    assert [(link.source, link.target, link.change) for link in found.folder_dependencies] == [
        ("ingest/task", "ingest/task/doc", "added")
    ]


def test_source_that_was_not_fully_read_is_recorded(mapped):
    found = mapped({}, {"a.py": "x = 1\n", "b.py": "def f(:\n", "c.scala": "object C", "d.rb": "1", "e.md": "Hi"})
    assert {file.path: file.coverage for file in found.partly_read} == {
        "b.py": "syntax_errors",
        "c.scala": "unparsed",
        "d.rb": "outlined",
    }


@pytest.mark.parametrize(
    ("old", "new", "heading"),
    [
        ("        b = 2\n", "        b = 3\n", "Till.second"),
        ("        b = 2\n", "", "Till.second"),
        ("    def first(self):\n        a = 1\n", "", "Till.first"),
        ("import os\n", "import sys\n", ""),
    ],
)
def test_a_hunk_is_headed_by_the_function_that_it_edits(indexed, old, new, heading):
    source = (
        "import os\nclass Till:\n    def first(self):\n        a = 1\n    def second(self):\n        b = 2\n        b\n"
    )
    index = indexed({"a.py": source}, {"a.py": source.replace(old, new)})
    [file] = with_headings(index.workspace.files, map_change(index))
    assert [hunk.context for hunk in file.hunks] == [heading]


@pytest.mark.parametrize(
    ("others", "tested"), [({}, False), ({"test/postman.json": "{}"}, None), ({"e2e/a.ts": "go()"}, None)]
)
def test_an_entry_point_gets_no_verdict_beside_tests_that_are_not_read(mapped, others, tested):
    source = "package main\nfunc main() { println(%s) }\n"
    assert node(mapped({"a.go": source % 1} | others, {"a.go": source % 2}), "main").tested is tested


def test_a_method_of_a_librarys_trait_gets_no_verdict(mapped):
    source = "use axum::FromRef;\nuse std::sync::Arc;\nimpl FromRef for Arc {\n    fn from_ref() -> u8 { %s }\n}\n"
    found = mapped({"Cargo.toml": '[package]\nname = "a"\n', "src/main.rs": source % 1}, {"src/main.rs": source % 2})
    assert node(found, "Arc.from_ref").tested is None


def test_an_import_is_not_new_if_subfolders_had_it(mapped):
    before = {"go.mod": "module m\n", "api/auth/dto/a.go": 'package dto\nimport "m/api/user"\n'}
    before |= {f"api/{name}/a.go": f"package {name}\n" for name in ("auth", "user", "mail")}
    before |= {f"web{number}/b.go": "package web\n" for number in range(40)}
    found = mapped(before, {"api/auth/a.go": 'package auth\nimport "m/api/user"\nimport "m/api/mail"\n'})
    assert [(link.source, link.target) for link in found.folder_dependencies] == [("api/auth", "api/mail")]


def test_a_folder_of_browser_tests_holds_tests(mapped):
    assert node(mapped({"a.py": ""}, {"app/tests_e2e/helpers.py": "def open(): pass\n"}), "open").test


def test_a_ruby_instance_variable_is_no_decorator(mapped):
    source = "class Till\n  def load\n  end\n  def ring\n    @sum = %s\n  end\nend\n"
    [order] = mapped({"till.rb": source % 1}, {"till.rb": source % "load()"}).call_orders
    assert [call.is_decorator for call in order.after] == [False]


def test_a_go_method_that_a_library_may_call_gets_no_verdict(mapped):
    source = "package a\ntype Span struct{}\nfunc (Span) HashInclude() int { return %s }\n"
    assert node(mapped({"a.go": source % 1}, {"a.go": source % 2}), "Span.HashInclude").tested is None


def test_lines_that_are_only_joined_repeat_no_replacement(mapped):
    wrapped = "".join(f"a{n} = Math.random()\n  .toString(36)\nkeep{n}()\n" for n in range(4))
    assert mapped({"a.js": wrapped}, {"a.js": wrapped.replace("\n  .", ".")}).repeated_edits == []


def test_a_folder_still_imports_what_one_of_its_subfolders_imports(mapped):
    user = 'package ui\nimport "m/ui/parts"\n'
    before = {"go.mod": "module m\n", "ui/a.go": user, "ui/menu/a.go": user, "ui/parts/a.go": "package parts\n"}
    before |= {f"web{number}/b.go": "package web\n" for number in range(40)}
    assert mapped(before, {"ui/a.go": "package ui\n"}).folder_dependencies == []


BUNDLE = "import {work} from './a';" + "".join(f"function f{number}(){{work()}};" for number in range(60))


@pytest.mark.parametrize(("old", "new"), [(BUNDLE, BUNDLE + "f1()"), ("function f1() {}\n", BUNDLE), (BUNDLE, "f()\n")])
def test_a_minified_file_has_no_symbols(mapped, old, new):
    change_map = mapped({"app.js": old}, {"app.js": new})
    assert [each.id for each in change_map.nodes] == ["app.js"]
    assert change_map.limits == ["The map does not read the minified code in app.js."]


def test_a_minified_file_is_no_caller(mapped):
    source = "export function work() { return %d }\n"
    assert mapped({"a.js": source % 1, "app.js": BUNDLE}, {"a.js": source % 2}).edges == []


@pytest.mark.parametrize(
    "use",
    [
        "module.exports = { work }",
        "module.exports = work",
        "exports.run = work",
        "export default { run: work }",
        "function f() { return typeof work }",
        "function f(result: ReturnType<typeof work>) {}",
        "function f(other) { return other === work }",
        "function f() { window.removeEventListener('resize', work) }",
    ],
)
def test_naming_a_function_without_handing_it_over_is_no_edge(mapped, use):
    assert mapped({}, {"a.ts": f"function work() {{}}\n{use}\n"}).edges == []


def test_a_listener_is_used_where_it_is_added_even_after_its_removal(edges):
    source = "function work() {}\nfunction f() { bus.off('a', work); bus.on('a', work) }\n"
    assert edges({"a.js": source}, "reference") == {"a.js::f -> a.js::work"}


def test_a_removed_function_that_is_still_exported_is_still_used(mapped):
    exports = "module.exports = { work }\n"
    assert still_used(mapped({"a.js": "function work() {}\n" + exports}, {"a.js": exports})) == {"a.js::work"}


@pytest.mark.parametrize(("holder", "name"), [("export default", "default.send"), ("const Form =", "Form.send")])
def test_a_wrapped_class_goes_by_the_name_of_its_holder(mapped, holder, name):
    source = f"{holder} wrap(class extends HTMLElement {{\n  send() {{ return %d }}\n}})\n"
    assert marks(mapped({"a.js": source % 1}, {"a.js": source % 2})) == {name: "changed"}


@pytest.mark.parametrize(
    ("path", "source", "name"),
    [
        ("A.java", "class A {\n  /** Is run. */\n  @ModelAttribute\n  public int run() { return %s; }\n}\n", "A.run"),
        ("A.java", "class A {\n  public @Bean int run() { return %s; }\n}\n", "A.run"),
        ("A.java", "@Entity\nclass A {\n  public int getAge() { return %s; }\n}\n", "A.getAge"),
        ("a.py", "class A:\n    @staticmethod\n    @receiver(saved)\n    def run(): return %s\n", "A.run"),
        ("a.py", "@receiver(saved)\ndef run(): return %s\ndef main(): run()\n", "run"),
        ("a.py", "from lib import B\nclass A(B):\n    def clean(self): %s\ndef main(a: A): a.clean()\n", "A.clean"),
        ("a.py", "def build(): return %s\nAPP = build()\n", "build"),
    ],
)
def test_what_a_framework_or_an_import_may_run_is_not_called_untested(mapped, path, source, name):
    assert node(mapped({path: source % 1}, {path: source % 2}), name).tested is None


@pytest.mark.parametrize(
    ("test", "tested"),
    [("add(1)", False), ("get(url_for('listing'))", None), ("get(f'{PREFIX}/all')", None)],
)
def test_a_route_gets_no_verdict_if_a_test_may_put_its_path_together(mapped_with_routes, test, tested):
    source = "from flask import Flask\napp = Flask(__name__)\n@app.get('/refunds/all')\ndef show(): return %s\n"
    found = mapped_with_routes({"a.py": source % 1, "test_a.py": f"def test_a(): {test}\n"}, {"a.py": source % 2})
    assert node(found, "show").tested is tested


def test_any_test_may_run_an_init(mapped):
    source = "package a\nfunc init() { println(%s) }\n"
    assert node(mapped({"a.go": source % 1, "a_test.go": "package a\n"}, {"a.go": source % 2}), "init").tested is None


@pytest.mark.parametrize(("parameters", "is_entry"), [("", True), ("options: Options", False)])
def test_a_rust_function_called_main_with_parameters_is_no_program(mapped, parameters, is_entry):
    found = mapped({"src/run.rs": "\n"}, {"src/run.rs": f"fn main({parameters}) {{}}\n"})
    assert any(node.entry == "main" for node in found.nodes) == is_entry
