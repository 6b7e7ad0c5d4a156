"""Symbols are marked and paired only as far as the diff bears it out."""

import pytest

from reviewd.atlas.layout import StoredLayout
from reviewd.changemap.components import Components
from reviewd.changemap.paths import is_test
from reviewd.pages.diagrams.building import of_change
from reviewd.records.changemap import PartlyRead
from reviewd.records.diff import Side
from tests.changemap.test_claims import marks, node
from tests.pages.samples import MAP, a_review

GO = "package a\n\nfunc Make() *T {\n\treturn %s\n}\n\nfunc Other() int {\n\treturn 1\n}\n"
HASH = "class %s {\n  @Override public int hashCode() {\n    return %s;\n  }\n}\n"


def test_go_makes_a_pointer_to_a_value_with_new(mapped):
    found = mapped({"a.go": GO % "&T{n: 1}"}, {"a.go": GO % "new(T{n: 1})"})
    assert (marks(found), found.partly_read) == ({"Make": "changed"}, [])


@pytest.mark.parametrize("step", [1, -1])
def test_an_edit_that_does_not_parse_is_one_of_the_whole_file(mapped, step):
    found = mapped(*[{"a.go": GO % "&T{n: 1}"}, {"a.go": GO % "T{n: ) ((1"}][::step])
    assert marks(found) == {"a.go": "changed"}
    assert (node(found, "a.go").added, node(found, "a.go").removed) == (1, 1)
    assert [file.coverage for file in found.partly_read] == ["syntax_errors"]


def test_an_edited_function_that_does_not_parse_is_not_drawn_as_unchanged(mapped):
    source = "def make():\n    x = %s\n    return x\n"
    user = {"b.py": "from a import make\ndef use():\n    make()\n"}
    found = mapped({"a.py": source % "1"}, {"a.py": source % "1 $ 2", **user})
    assert node(found, "make").change == "changed"


def test_two_components_of_a_group_never_share_a_label():
    sources = [f"site/{folder}/file{number}.py" for folder in ("site", "core", "admin") for number in range(20)]
    components = Components(["site/notes.txt", *sources])
    [group] = StoredLayout().fitted(components).groups_of(components)
    assert sorted(cell.label for cell in group.cells) == ["admin", "core", "site", "site/site"]


def test_the_panel_names_a_file_that_did_not_parse():
    review = a_review(map=MAP.but(partly_read=[PartlyRead(path="a/b.go", coverage="syntax_errors")]))
    assert "**Not fully parsed:** `b.go`." in of_change(review).where.notes


def test_the_untouched_methods_of_a_renamed_class_are_unchanged(mapped):
    source = "class %s:\n    def run(self):\n        return 1\n"
    found = mapped({"a.py": source % "Old"}, {"a.py": source % "New"})
    assert (marks(found), found.moves) == ({"Old": "removed", "New": "added"}, [])


def test_methods_that_share_little_but_their_header_are_no_move(mapped):
    before = {"A.java": HASH % ("A", "Objects.hashCode(type, parameters)"), "B.java": "class B {\n}\n"}
    after = {"A.java": "class A {\n}\n", "B.java": HASH % ("B", "type.hashCode() + 37 * members.hashCode()")}
    assert mapped(before, after).moves == []


@pytest.mark.parametrize(("origins", "moves"), [("A", 1), ("AB", 0)])
def test_a_move_has_one_possible_origin(mapped, origins, moves):
    def files(owners):
        return {f"{name}.java": HASH % (name, "id") if name in owners else f"class {name} {{\n}}\n" for name in "ABC"}

    assert len(mapped(files(origins), files("C")).moves) == moves


def test_a_symbol_moves_within_its_own_copy_of_a_tree(mapped):
    def files(home):
        texts = {"a": "", "b": "", home: "def run():\n    return 1\n"}
        return {f"{tree}/{name}.py": f"# {name}\n{text}" for tree in ("one", "two") for name, text in texts.items()}

    moves = {(move.old_path, move.path) for move in mapped(files("a"), files("b")).moves}
    assert moves == {("one/a.py", "one/b.py"), ("two/a.py", "two/b.py")}


def test_a_variable_counts_the_lines_of_one_assignment(mapped):
    found = mapped({"a.py": "print(0)\n"}, {"a.py": "print(0)\nx = 1\nprint(x)\nx = 2\n"})
    assert (node(found, "x").added, node(found, "a.py").added) == (1, 2)


@pytest.mark.parametrize("alias", ["services::utils", "services::{other, utils::{self}}", "services::utils as utils"])
def test_a_rust_path_through_an_alias_in_the_root_leads_to_its_module(mapped, alias):
    files = {
        "Cargo.toml": '[package]\nname = "a"\n',
        "src/main.rs": f"mod database;\nmod services;\nuse {alias};\nfn main() {{}}\n",
        "src/database/mod.rs": "",
        "src/services/mod.rs": "pub mod utils;\n",
        "src/services/utils.rs": "pub struct Request;\n",
    }
    found = mapped(files, {"src/database/mod.rs": "use crate::utils::Request;\n"})
    links = [link for link in (*found.dependencies, *found.folder_dependencies) if link.change == "added"]
    assert [link.target.rpartition("/")[2] for link in links] == ["services"]


def test_a_shortcut_within_a_cycle_is_no_new_cycle(mapped):
    files = {"a/x.py": "import b.x\n", "b/x.py": "import c.x\n", "c/x.py": "import a.x\n"}
    found = mapped(files, {"a/x.py": "import b.x\nimport c.x\n"})
    assert [link.new_cycle for link in found.dependencies if link.change == "added"] == [False]


@pytest.mark.parametrize(("library", "entry"), [("invoke", "command look-up"), ("celery", "job look_up")])
def test_a_task_of_invoke_is_a_command(mapped, library, entry):
    found = mapped({}, {"tasks.py": f"from {library} import task\n@task\ndef look_up(ctx):\n    pass\n"})
    assert node(found, "look_up").entry == entry


def test_a_test_folder_may_be_named_in_the_singular():
    assert is_test("client/actions/__test__/auth.js")


@pytest.mark.parametrize(("query", "moves"), [("UserQuery", 1), ("ShopQuery", 0)])
def test_the_same_boilerplate_for_another_entity_is_no_move(mapped, query, moves):
    text = "class %s {\n  Page all(%s query) {\n    return pages.of(store.find(query, root, order));\n  }\n}\n"
    before = {"A.java": text % ("A", "UserQuery"), "B.java": "class B {\n}\n"}
    assert len(mapped(before, {"A.java": "class A {\n}\n", "B.java": text % ("B", query)}).moves) == moves


@pytest.mark.parametrize("step", [1, -1])
def test_a_component_that_goes_over_to_script_setup_keeps_its_members_and_calls(mapped, step):
    script = "<script%s>\nimport { get } from './api'\nimport Tip from './Tip.vue'\n%s\n</script>\n"
    options = script % ("", "export default { components: { Tip }, methods: { load() { get() } } }")
    setup = script % (" setup", "const load = () => {}\nonMounted(load)\nonMounted(() => get())")
    others = {"api.js": "export function get() {}\n", "Tip.vue": "<script>\nexport default {}\n</script>\n"}
    old, new = [options, setup][::step]
    found = mapped(others | {"App.vue": old}, {"App.vue": new})
    assert {one.change for one in found.nodes} <= {"changed", "unchanged"}
    assert [edge for edge in found.edges if edge.change != "unchanged"] == []


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(
    ("path", "plain", "script"),
    [
        ("Tip.vue", "", "<script>\nexport default { mounted() {} }\n</script>\n"),
        ("Tip.vue", "<script setup>\n</script>\n", "<script>\nexport default { name: 'Tip' }\n</script>\n"),
        ("Tip.svelte", "", "<script>\nconsole.log(1)\n</script>\n"),
    ],
)
def test_a_component_is_neither_added_nor_removed_with_its_script(mapped, path, plain, script, step):
    markup = f"<template><p /></template>\n{plain}"
    old, new = [markup, markup + script][::step]
    found = mapped(
        {"forms.js": f"import Tip from './{path}'\nexport const FORMS = {{ Tip }}\n", path: old}, {path: new}
    )
    assert [(one.id, one.change) for one in found.nodes if one.change != "unchanged"] == [(path, "changed")]
    assert [edge for edge in found.edges if edge.change != "unchanged"] == []


def test_a_member_of_such_a_component_is_one_node_at_both_commits(indexed):
    before = {"App.vue": "<script>\nexport default { methods: {\nload() {}\n} }\n</script>\n"}
    index = indexed(before, {"App.vue": "<script setup>\nconst load = () => {}\n</script>\n"})
    assert index.node_at("App.vue", 3, Side.OLD) == index.node_at("App.vue", 2)


def test_functions_that_share_only_the_cases_of_a_switch_are_no_renaming(mapped):
    text = "package a\nfunc %s() {\n\tswitch db {\n\tcase A:\n\t\t%s(1)\n\tcase B:\n\t\t%s(2)\n\t}\n}\n"
    found = mapped({"a.go": text % ("wrap", "check", "check")}, {"a.go": text % ("match", "like", "like")})
    assert node(found, "wrap").successor is None


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("other", "is_marked"), [("User.query.count()", False), ("0", True)])
def test_a_use_neither_comes_nor_goes_if_the_other_commit_names_its_target(mapped, other, is_marked, step):
    old, new = [f"from models import User\ndef count():\n    return {code}\n" for code in ("sum(User)", other)][::step]
    found = mapped({"models.py": "class User: ...\n", "a.py": old}, {"a.py": new})
    assert any(edge.change != "unchanged" for edge in found.edges) is is_marked


def test_added_functions_are_not_compared_with_each_other(mapped, monkeypatch):
    compared = []
    monkeypatch.setattr("reviewd.changemap.moves._is_renamed_to", lambda *pair: compared.append(pair))
    added = "".join(f"def f{number}():\n    return {number}\n" for number in range(20))
    mapped({"a.py": "def _old(a):\n    return a\n"}, {"a.py": "def _old(a, b):\n    return a\n" + added})
    assert len(compared) == 20


def test_a_new_function_is_not_the_next_version_of_another_objects_member(mapped):
    code = "export default {\n  props: {\n    open: {\n      default: false\n    },\n%s  }\n}\n"
    found = mapped({"a.js": code % ""}, {"a.js": code % "    items: {\n      default: () => []\n    },\n"})
    assert marks(found)["default.props.items.default"] == "added"
