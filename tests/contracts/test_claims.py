"""Nothing is said to come, go or be missing without evidence."""

import pytest

from reviewd.changemap import map_change
from reviewd.contracts import find_contracts, find_left_behind
from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.records.diff import Side


@pytest.fixture
def outcome(contract_index):
    """A change's contracts of one kind, and the paths that are not examined."""

    def found(kind, before, after):
        index = contract_index(before, after)
        return [each for each in find_contracts(index) if each.kind == kind], [each.path for each in index.not_examined]

    return found


@pytest.fixture
def edit(outcome):
    users = {f"use.{suffix}": "a; Order; total\n" for suffix in ("py", "ts", "js")}
    return lambda path, source, old, new: outcome("api", {path: source % old, **users}, {path: source % new})


@pytest.mark.parametrize(
    ("path", "source", "old", "new"),
    [
        ("a.py", "class Order:\n    def total(%s, a): ...\n", "self", 'self: "Order"'),
        ("a.py", "def total(a: %s): ...\n", 'list["Order"]', "list[Order]"),
        ("a.go", "package a\nfunc Total(a %s) {}\n", "interface{}", "any"),
        ("a.go", "package a\nfunc Total(%s int) {}\n", "a", "b"),
        ("a.ts", "export function total(%s: Error) {}\n", "_error", "error"),
        ("a.js", "export default class extends Element {\n  run () {\n    %s\n  }\n}\n", "stop()", "go()"),
    ],
)
def test_what_callers_cannot_notice_is_not_listed(edit, path, source, old, new):
    assert edit(path, source, old, new) == ([], [])


@pytest.mark.parametrize(
    ("path", "source", "old", "new"),
    [
        ("a.py", "def total(%s): ...\n", "a", "b"),
        ("a.py", "def total(a: Literal[%s]): ...\n", '"A"', "A"),
        ("a.go", "package a\nfunc Total(%s) {}\n", "int", "string"),
        ("a.ts", "export function total(%s) {}\n", "{ a }", "{ b }"),
        ("a.ts", "export function total(%s) {}\n", "a, b", "b, a"),
    ],
)
def test_what_callers_can_notice_is_listed(edit, path, source, old, new):
    assert [each.change for each in edit(path, source, old, new)[0]] == ["changed"]


@pytest.mark.parametrize(
    ("path", "source", "old", "new", "added"),
    [
        ("a.ts", "export type Order = %s\n", "{ id: Id; role: Role }", "Core & { id: Id }", [["extends Core"]]),
        ("a.ts", "export type Order = %s\n", "{ id: Id }", "Infer<Schema>", [["Infer<Schema>"]]),
        ("a.py", "from lib import Core\nclass Order%s\n", ":\n    id: int", "(Core): ...", [["extends Core"]]),
        ("a.ts", "export function total({ a }: %s) {}\n", "{ a: string }", "Props", []),
    ],
)
def test_members_that_an_unread_type_may_supply_do_not_go(edit, path, source, old, new, added):
    found, unread = edit(path, source, old, new)
    assert [each.parts_added for each in found] == added
    assert not any(each.parts_removed for each in found)
    assert unread == [path]


def test_a_type_that_its_file_does_not_export_is_not_listed(edit):
    found, _ = edit("a.ts", "%s\n", "", "type Props = { a: string }\nexport function total(props: Props) {}")
    assert [each.name for each in found] == ["total"]


CONTROLLER = "@RestController\npublic class Orders %s {\n  %s\n  public void list() {}\n}\n"
MAPPED = {"Orders.java": CONTROLLER % ("", '@GetMapping("/orders")')}
URLS = "from django.urls import path\nimport views\nurlpatterns = [\n    %s\n]\n"
DJANGO = {"urls.py": URLS % 'path("orders/", views.orders),', "views.py": "def orders(request): ...\n"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (MAPPED, {"Orders.java": CONTROLLER % ("implements OrdersApi", "")}),
        (MAPPED, {"Orders.java": CONTROLLER % ("", "@Listing")}),
        (DJANGO, {"urls.py": URLS % "by_name(views.orders),"}),
    ],
)
def test_a_route_whose_handler_may_be_registered_in_another_way_is_not_removed(outcome, before, after):
    found, unread = outcome("route", before, after)
    assert found == []
    assert unread


def test_a_route_whose_registration_is_only_deleted_is_removed(outcome):
    found, unread = outcome("route", MAPPED, {"Orders.java": CONTROLLER % ("", "")})
    assert ([each.change for each in found], unread) == (["removed"], [])


MODEL = 'class Order(db.Model):\n    __tablename__ = "orders"\n    id = db.Column(db.Integer, primary_key=True)\n'


@pytest.mark.parametrize(
    ("schema_path", "others", "note"),
    [
        ("migrations/1.sql", {}, "no migration"),
        ("migrations/1.sql", {"view.py": "print(order.rank)\n"}, "no migration"),
        ("migrations/1.sql", {"tools/fix.sql": "call add_field('rank');\n"}, None),
        ("sql/dump.sql", {}, "in the model only"),
        ("README.md", {}, None),
    ],
)
def test_a_migration_is_missing_only_if_there_are_some_and_no_script_has_the_column(outcome, schema_path, others, note):
    before = {"models.py": MODEL, schema_path: "create table orders (id int primary key);\n"}
    [column], _ = outcome("column", before, {"models.py": MODEL + "    rank = db.Column(db.Integer)\n", **others})
    assert column.note == note


def test_a_model_that_comes_or_goes_beside_an_unedited_schema_is_only_the_models(outcome):
    before = {"models.py": MODEL, "sql/dump.sql": "create table orders (id int primary key);\n"}
    other = 'class File(db.Model):\n    __tablename__ = "files"\n    key = db.Column(db.Text, primary_key=True)\n'
    found, _ = outcome("table", before, {"models.py": other})
    assert {(each.name, each.note) for each in found} == {(name, "in the model only") for name in ("orders", "files")}


def test_a_new_model_is_a_new_table_where_the_sql_is_about_other_tables(outcome):
    before = {"models.py": MODEL, "sql/dump.sql": "create table audit (id int primary key);\n"}
    other = 'class File(db.Model):\n    __tablename__ = "files"\n    key = db.Column(db.Text, primary_key=True)\n'
    [table], _ = outcome("table", before, {"models.py": MODEL + other})
    assert (table.name, table.note) == ("files", None)


@pytest.mark.parametrize(("body", "names"), [("return super().clean()", []), ("return 1", ["Order.clean"])])
def test_a_new_method_that_extends_an_inherited_one_is_not_listed(outcome, body, names):
    form = "from lib import Form\nclass Order(Form):\n    def save(self): ...\n"
    before = {"a.py": form, "use.py": "from a import Order\nOrder().clean()\n"}
    found, _ = outcome("api", before, {"a.py": f"{form}    def clean(self):\n        {body}\n"})
    assert [each.name for each in found] == names


def test_a_setting_knows_whether_the_other_commit_names_it(outcome):
    after = {"a.ts": "use(process.env.PORT, process.env.HOST, import.meta.env.DEV)\n"}
    found, _ = outcome("setting", {"Dockerfile": "ENV PORT=80\n"}, after)
    assert {each.name: each.is_in_one_commit for each in found} == {"PORT": False, "HOST": True}


def test_one_update_in_two_manifests_names_both(outcome):
    before, after = ({f"{name}/requirements.txt": f"flask=={version}\n" for name in "ab"} for version in "23")
    [package], _ = outcome("package", before, after)
    assert (package.path, package.other_paths) == ("a/requirements.txt", ["b/requirements.txt"])


def test_a_joined_subclass_keeps_its_columns_in_its_own_table(contract_index):
    key = 'id = db.Column(db.Integer, db.ForeignKey("orders.id"), primary_key=True)'
    child = f"class GiftOrder(Order):\n    {key}\n    card = deferred(db.Column(db.Text))\n"
    tables = TableCatalog(contract_index({"models.py": MODEL}, {"gifts.py": child})).tables(Side.NEW)
    assert {name: list(table.columns) for name, table in tables.items()} == {
        "orders": ["id"],
        "gift_order": ["id", "card"],
    }


def test_a_tests_call_of_another_tests_helper_is_not_left_behind(contract_index):
    before = {
        "Cargo.toml": '[package]\nname = "shop"\n',
        "src/main.rs": "mod store;\nmod tests;\nfn main() {}\n",
        "src/store.rs": "pub fn add_link() {}\npub fn other() {}\n",
        "src/tests/mod.rs": "mod access;\nmod utils;\n",
        "src/tests/utils.rs": "pub fn add_link() {}\n",
        "src/tests/access.rs": "use super::utils::*;\n#[test]\nfn adds() {\n    add_link();\n}\n",
    }
    index = contract_index(before, {"src/store.rs": "pub fn other() {}\n"})
    assert find_left_behind(index, find_contracts(index), map_change(index.code), {}).places == []


PIPFILE = {"Pipfile": '[packages]\nmoney = "*"\n'}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (
            {"pyproject.toml": '[project]\ndependencies = ["money>=1"]\n', "requirements.txt": ""},
            {"requirements.txt": "money@git+https://example.org/money.git\n"},
            ["added money"],
        ),
        (
            {**PIPFILE, "requirements.txt": "money==1.0\ndeep==1.0\n"},
            {"requirements.txt": "money==1.1\ndeep==1.1\n"},
            ["changed money"],
        ),
        (
            {"requirements.in": "money\n", "requirements.txt": "money==1.0\n"},
            {"requirements.in": "", "requirements.txt": ""},
            ["removed money"],
        ),
        ({"go.mod": "require x.org/a v1.0.0 // indirect\n"}, {"go.mod": "require x.org/a v1.0.0\n"}, []),
        (
            {"go.mod": "require x.org/a v1.0.0 // indirect\n"},
            {"go.mod": "require x.org/a v1.1.0\n"},
            ["changed x.org/a"],
        ),
        (
            {"go.mod": "require x.org/a/v2 v2.0.0\n"},
            {"go.mod": "require x.org/a v1.0.0\nrequire x.org/a/v2 v2.0.0\n"},
            ["added x.org/a"],
        ),
    ],
)
def test_each_direct_package_is_listed_once(outcome, before, after, expected):
    assert [f"{each.change} {each.name}" for each in outcome("package", before, after)[0]] == expected


def test_a_tests_manifest_is_not_examined_beside_those_that_are(outcome):
    project = '<Project><ItemGroup><PackageReference Include="Money" Version="%s" /></ItemGroup></Project>'
    before, after = ({"src/A.csproj": project % each, "tests/B.csproj": project % each} for each in ("1.0", "1.1"))
    assert outcome("package", before, after)[1] == ["tests/B.csproj"]


def test_a_replaced_go_module_is_not_examined(outcome):
    assert outcome("package", {"go.mod": ""}, {"go.mod": "replace x.org/a => x.org/b v1.0.0\n"}) == ([], ["go.mod"])


def test_a_nested_struct_lists_only_its_new_field(edit):
    source = 'package a\ntype Order struct {\n\tTax struct {\n\t\tRate int `json:"rate"`\n%s\t}\n}\n'
    [order], _ = edit("a.go", source, "", "\t\tFree bool\n")
    assert (order.parts_removed, order.parts_added) == ([], ["Tax.Free bool"])


def test_a_public_function_named_like_another_files_deleted_private_one_is_added(outcome):
    before = {"a.rs": "fn total() { one() }\n", "c.rs": "fn main() { total() }\n"}
    found, _ = outcome("api", before, {"a.rs": "", "b.rs": "pub fn total() { two() }\n"})
    assert [(each.change, each.name) for each in found] == [("added", "total")]


def test_a_result_that_gains_its_annotation_is_listed(edit):
    [changed], _ = edit("a.py", "def total(a)%s: ...\n", "", " -> int")
    assert changed.parts_added == ["returns int"]


def test_a_vue_component_that_goes_over_to_script_setup_loses_no_export(outcome):
    old = "<script>\nexport default { methods: { load() { return 1 } } }\n</script>\n"
    new = "<script setup>\nfunction load() { return 1 }\n</script>\n"
    before = {"App.vue": old, "main.js": "import App from './App.vue'\nApp.load()\n"}
    assert outcome("api", before, {"App.vue": new}) == ([], ["App.vue"])


def test_a_table_is_not_added_when_only_the_statement_that_dropped_it_goes(outcome):
    alter, drop = "ALTER TABLE uploads DROP COLUMN size;\n", "DROP TABLE IF EXISTS uploads;\n"
    assert outcome("table", {"db/upgrade.sql": alter + drop}, {"db/upgrade.sql": alter})[0] == []


def test_a_package_whose_version_leaves_a_tests_manifest_is_not_added(outcome):
    project = '<Project><ItemGroup>\n<Package%s Include="xunit"%s />\n</ItemGroup></Project>\n'
    tests, version = "App.Tests/App.Tests.csproj", ' Version="2.4"'
    after = {tests: project % ("Reference", ""), "Directory.Packages.props": project % ("Version", version)}
    assert outcome("package", {tests: project % ("Reference", version)}, after)[0] == []


def test_a_librarys_method_is_not_left_behind_when_a_wrapper_of_its_name_goes(contract_index):
    before = {
        "plugins.py": "class Plugin:\n    def register_view(self, view):\n        self.app.register_view(view)\n",
        "app.py": "import plugins\n\ndef configure(app):\n    app.register_view(1)\n",
    }
    index = contract_index(before, {"plugins.py": "VERSION = 2\n"})
    assert find_left_behind(index, find_contracts(index), map_change(index.code), {}).places == []


def test_a_column_in_anothers_position_is_no_rename_where_the_table_is_reshaped(outcome):
    columns = "".join(f"    {name} = db.Column(db.Text)\n" for name in ("name", "ip", "port"))
    before = {"models.py": MODEL + "    account_id = db.Column(db.Text)\n"}
    found, _ = outcome("column", before, {"models.py": MODEL + columns})
    assert sorted(each.change for each in found) == ["added", "added", "added", "removed"]


@pytest.mark.parametrize(
    ("columns", "names"), [("id int, title text, model text", ["sessions"]), ("id int, owner int, token text", [])]
)
def test_a_new_databases_table_is_new_unless_its_namesake_has_its_columns(outcome, columns, names):
    before = {"server/migrations/1.sql": "create table sessions (id int, owner int, token text);\n"}
    found, _ = outcome("table", before, {"ai/migrations/1.sql": f"create table sessions ({columns});\n"})
    assert [each.name for each in found] == names
