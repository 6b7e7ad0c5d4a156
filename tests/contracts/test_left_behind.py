import pytest

from reviewd.changemap import CodeIndex, map_change
from reviewd.contracts import ContractIndex, find_contracts, find_left_behind
from reviewd.contracts.left_behind import finder, imports

MODELS = """from django.db import models
class Channel(models.Model):
    dialog_id = models.CharField(max_length=32)
class Token(models.Model):
    dialog_id = models.CharField(max_length=32)
"""
RENAMED = {"shop/models.py": MODELS.replace("dialog_id", "chat_id", 1)}
SERVER = """from flask import Flask
app = Flask(__name__)
@app.get("/api/orders/<id>")
def show_order(id): ...
@app.delete("/api/orders/<id>")
def cancel_order(id): ...
"""


@pytest.fixture
def search(contract_index):
    def result(before, after, related=None):
        index = contract_index(before, after)
        found = find_left_behind(index, find_contracts(index), map_change(index.code), related or {})
        assert index.not_examined == []
        return found

    return result


@pytest.fixture
def left(search):
    return lambda before, after: [f"{each.path}:{each.line} {each.name}" for each in search(before, after).places]


def test_a_renamed_column_is_left_behind_only_where_its_own_model_is_read(search):
    files = {
        "shop/models.py": MODELS,
        "shop/store.py": "from shop.models import Channel\nclass Lookup:\n    model = Channel\n",
        "shop/bot.py": "def handle(id):\n    ok, found = Lookup.by_id(id)\n    return found.dialog_id\n",
        "shop/auth.py": "def check(channel):\n    found = TokenService.get(channel)\n    return found.dialog_id\n",
    }
    places, graph = search(files, RENAMED)
    [place] = places
    assert (place.path, place.line, place.text) == ("shop/bot.py", 3, "return found.dialog_id")
    assert (place.name, place.new_name, place.owner) == ("dialog_id", "chat_id", "shop_channel.dialog_id")
    assert place.node == "shop/bot.py::handle"
    assert place.node in {node.id for node in graph.nodes}


@pytest.mark.parametrize(
    ("path", "text", "is_left"),
    [
        ("shop/templates/a.html", "<p>{{ channel.dialog_id }}</p>", True),
        ("shop/templates/a.html", "<p>{{ token.dialog_id }} channel.dialog_id {# channel.dialog_id #}</p>", False),
        ("shop/a.py", "Channel.objects.filter(dialog_id__in=[1])", True),
        ("shop/a.py", "Channel.objects.order_by('-dialog_id')", True),
        ("shop/a.py", "Token.objects.filter(dialog_id=channel.id)", False),
        ("shop/a.py", "print(channel, dialog_id=1)  # channel.dialog_id", False),
        ("web/a.ts", "const id = channel.dialog_id", True),
        ("docs/a.md", "`channel.dialog_id`", False),
        ("shop/migrations/0001_a.py", "channel.dialog_id", False),
    ],
)
def test_the_uses_of_a_renamed_field(left, path, text, is_left):
    assert left({"shop/models.py": MODELS, path: text}, RENAMED) == [f"{path}:1 dialog_id"] * is_left


@pytest.mark.parametrize(("value", "lines"), [("hook.request()", []), ("hook.Last", []), ("hook", ["use.go:5 URL"])])
def test_what_a_type_returns_is_not_of_that_type(left, value, lines):
    hook = 'package a\nimport "net/http"\ntype Hook struct {\n\t%s string\n\tLast *http.Request\n}\n'
    hook += "func (h *Hook) request() *http.Request { return h.Last }\n"
    use = f"package a\nfunc send() {{\n\thook := &Hook{{}}\n\tfound := {value}\n\tprint(found.URL)\n}}\n"
    assert left({"hook.go": hook % "URL", "use.go": use}, {"hook.go": hook % "Address"}) == lines


def test_a_property_keeps_a_renamed_field_alive(left):
    kept = RENAMED["shop/models.py"].replace("class Token", "    @property\n    def dialog_id(self): ...\nclass Token")
    assert left({"shop/models.py": MODELS, "shop/a.py": "channel.dialog_id"}, {"shop/models.py": kept}) == []


SCHEMA = {"migrations/001.sql": "create table orders (id int, total int);\ncreate table carts (id int, total int);\n"}


@pytest.mark.parametrize(
    ("migration", "query", "name"),
    [
        ("alter table orders drop column total", "select total from orders", "total"),
        ("alter table orders drop column total", "select o.total from orders o join carts c on c.id = o.id", "total"),
        ("alter table orders drop column total", "select c.total from orders o join carts c on c.id = o.id", None),
        ("alter table orders drop column total", "select sum(id) as total from orders order by total", None),
        ("alter table orders rename to sales", "delete from orders where id = 1", "orders"),
        ("drop table orders", "Your orders are gone", None),
    ],
)
def test_sql_in_strings(left, migration, query, name):
    files = SCHEMA | {"store/a.go": f'package store\nfunc f() {{ db.Query("{query}") }}\n'}
    assert left(files, {"migrations/002.sql": f"{migration};\n"}) == [f"store/a.go:2 {name}"] * bool(name)


def test_a_related_repository_is_searched(search, contract_index, repo, home):
    other = repo.workspace({}, {"report.py": 'def run():\n    query("select total from orders")\n'})
    related = {"acme/reports": ContractIndex(CodeIndex(other, home.cache), home.cache)}
    after = {"migrations/002.sql": "alter table orders drop column total;\n", "report.py": None}
    [place], _ = search(SCHEMA, after, related)
    assert (place.repo, place.path, place.line) == ("acme/reports", "report.py", 2)
    assert place.node == "acme/reports:report.py::run"


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("web/a.js", "fetch(`/api/orders/${id}`, { method: 'DELETE' })", "DELETE /api/orders/{id}"),
        ("web/a.js", "fetch(`/api/orders/${id}`)", None),
        ("cli/a.go", 'package cli\nvar r = client.Delete("/api/orders/" + id)', "DELETE /api/orders/{id}"),
        ("templates/a.html", "<a href=\"{{ url_for('cancel_order', id=1) }}\">", "cancel_order"),
    ],
)
def test_the_clients_of_a_removed_route(left, path, text, name):
    found = left({"app.py": SERVER, path: text}, {"app.py": SERVER.partition("@app.delete")[0]})
    assert found == [f"{path}:{len(text.splitlines())} {name}"] * bool(name)


def test_a_django_route_name(left):
    urls = "urlpatterns = [path('a/', views.a, name='NAME')]\n"
    files = {"shop/urls.py": urls.replace("NAME", "old-a"), "shop/templates/a.html": "{% url 'old-a' %}"}
    assert left(files, {"shop/urls.py": urls}) == ["shop/templates/a.html:1 old-a"]


@pytest.mark.parametrize(("script", "count"), [("", 1), ("echo $SHOP_TOKEN", 0)])
def test_a_setting_that_is_still_set_and_that_nothing_reads(left, script, count):
    files = {"a.py": "import os\nos.getenv('SHOP_TOKEN')\n", "compose.yml": "env:\n  SHOP_TOKEN: x\n", "a.sh": script}
    assert left(files, {"a.py": "import os\nos.getenv('SHOP_KEY')\n"}) == ["compose.yml:2 SHOP_TOKEN"] * count


@pytest.mark.parametrize(("package", "expected"), [("visit", []), ("owner", ["app/pet/Pet.java:2 app.visit.Visit"])])
def test_a_java_file_that_moves_is_found_under_the_package_that_it_declares(left, package, expected):
    visit = "package app.%s;\npublic class Visit {\n" + "".join(f"    int field{n};\n" for n in range(9)) + "}\n"
    pet = "package app.pet;\nimport app.visit.Visit;\nclass Pet {}\n"
    before = {"app/visit/Visit.java": visit % "visit", "app/pet/Pet.java": pet}
    assert left(before, {"app/visit/Visit.java": None, "app/owner/Visit.java": visit % package}) == expected


def test_a_dropped_package_that_is_still_imported(left):
    files = {
        "web/package.json": '{"dependencies": {"dayjs": "1"}}',
        "web/a.ts": "import day from 'dayjs'\n",
        "admin/a.ts": "import day from 'dayjs'\n",
    }
    assert left(files, {"web/package.json": '{"dependencies": {}}'}) == ["web/a.ts:1 dayjs"]


def test_a_removed_function_is_left_in_imports_calls_and_mock_strings(left):
    files = {
        "shop/__init__.py": "",
        "shop/tax.py": "def rate(): ...\n",
        "shop/cart.py": "from shop.tax import rate\ndef total():\n    return rate()\n",
        "tests/test_a.py": "patch('shop.tax.rate')\npatch('other.tax.rate')\n",
    }
    expected = ["shop/cart.py:1 rate", "shop/cart.py:3 rate", "tests/test_a.py:1 rate"]
    assert left(files, {"shop/tax.py": "X = 1\n"}) == expected
    assert left(files, {"shop/tax.py": "from rates import rate\n"}) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "user", "text", "name"),
    [
        ("a.ts", "export interface Order { total: number }", "export interface Order { sum: number }", "b.ts",
         "import { Order } from './a'; export const f = (o: Order) => o.total", "total"),
        ("a.ts", "export interface Order { total: number }", "export interface Order { sum: number }", "b.ts",
         "import { Order } from './a'; export const f = (o: Order, cart) => cart.total", None),
        ("a.ts", "export const rate = 1", "const rate = 1; export {}", "b.ts", "import { rate } from './a'", "rate"),
        ("order.rb", "class Order\n def net_total\n end\nend", "class Order\nend", "a.html.erb",
         "<%= item.net_total %>", "net_total"),
        ("Order.cs", "public class OrderPaid {}", "", "B.cs", "class B { B F() => new OrderPaid(); }", "OrderPaid"),
    ],
)  # fmt: skip
def test_removed_fields_exports_and_outlined_symbols(left, path, before, after, user, text, name):
    assert left({path: before, user: text}, {path: after}) == [f"{user}:1 {name}"] * bool(name)


LIBRARY = {
    ".gitignore": "local_settings.py\n",
    "shop/__init__.py": "",
    "shop/tax.py": "def rate(): ...\n",
    "shop/lazy.py": "def __getattr__(name): ...\n",
    "web/tax.ts": "export const rate = 1\nconst hidden = 2\n",
    "web/all.ts": "export * from 'library'\n",
    "go.mod": "module example.com/shop\n",
    "tax/tax.go": "package tax\nfunc Rate() {}\n",
}


@pytest.mark.parametrize(
    ("path", "text", "name"),
    [
        ("shop/a.py", "from shop.tax import rate, levy", "levy"),
        ("shop/a.py", "from shop.duty import levy", "shop.duty"),
        ("shop/a.py", "from shop import tax\nfrom shop.lazy import levy\nfrom flask import levy", None),
        ("shop/a.py", "from .local_settings import DEBUG", None),
        ("shop/a.py", "try:\n    from shop.tax import levy\nexcept ImportError:\n    pass", None),
        ("web/a.ts", "import { hidden } from './tax'", "hidden"),
        ("web/a.ts", "import { rate } from './duty'", "./duty"),
        ("web/a.ts", "import { levy } from './all'\nimport './a.css'\nimport { x } from './generated/x'", None),
        ("main.go", 'package main; import "example.com/shop/tax"; func main() { tax.Rate(); tax.Levy() }', "Levy"),
    ],
)
def test_a_new_import_of_what_is_not_there(search, path, text, name):
    places, _ = search(LIBRARY, {path: f"{text}\n"})
    assert [(each.name, each.is_new_import) for each in places] == [(name, True)] * bool(name)


def test_an_import_without_a_suffix_may_name_a_vue_file(left):
    files = {"web/modal.vue": "<script>export default {}</script>\n", "web/a.js": "\n"}
    assert left(files, {"web/a.js": "import Modal from './modal'\n"}) == []


def test_an_import_that_was_broken_before_is_not_this_changes(left):
    assert (
        left(LIBRARY | {"shop/a.py": "from shop.tax import levy\n"}, {"shop/a.py": "from shop.tax import levy\n\n"})
        == []
    )


def test_a_search_that_fails_is_listed_as_not_examined(contract_index, monkeypatch):
    monkeypatch.setattr(finder, "broken_imports", lambda index: 1 / 0)
    index = contract_index({"a.py": ""}, {"a.py": "x = 1\n"})
    assert find_left_behind(index, [], map_change(index.code), {}).places == []
    assert [each.subject for each in index.not_examined] == ["imports"]


def test_a_deleted_file_that_the_build_generates_leaves_nothing_behind(left):
    files = {"client.ts": "export function getOrders() {}", "a.ts": "import { getOrders } from './client'; getOrders()"}
    assert left(files, {"client.ts": None, ".gitignore": "client.ts\n"}) == []


def test_a_librarys_method_with_the_name_of_a_removed_one_is_not_left_behind(left):
    files = {
        "Page.cs": "public class Page { public static Page CreateAsync() => null; }",
        "Users.cs": "class Users { void Add() { manager.CreateAsync(); } }",
    }
    assert left(files, {"Page.cs": None}) == []


def test_a_constant_that_came_through_a_wildcard_is_left_behind(left):
    files = {
        "a.py": "MODE_TAGGED = 1\n",
        "b.py": "from a import *\ndef f(mode):\n    if mode == MODE_TAGGED:\n        g()\n",
    }
    assert left(files, {"a.py": "X = 1\n"}) == ["b.py:3 MODE_TAGGED"]


def test_a_class_that_loses_its_constructor_can_still_be_built(left):
    user = "import { Base } from './a'\nexport class B extends Base { constructor() { super() } }\nnew Base()\n"
    files = {"a.ts": "export class Base {\n  constructor() {}\n}\n", "b.ts": user}
    assert left(files, {"a.ts": "export class Base {\n}\n"}) == []


@pytest.mark.parametrize(
    ("routes", "count"), [("get '/b' => 'a#b'", 1), ("namespace :mod do\n get 'notes' => 'notes#index'\nend", 0)]
)
def test_a_rails_route_name(left, routes, count):
    files = {"config/routes.rb": "get '/mod/notes' => 'a#b', as: 'mod_notes'\n", "a.erb": "<%= mod_notes_path %>"}
    assert left(files, {"config/routes.rb": f"{routes}\n"}) == ["a.erb:1 mod_notes"] * count


def test_a_dropped_import_is_looked_for_only_in_tests_that_name_its_module(contract_index):
    files = {
        "shop/__init__.py": "",
        "shop/money.py": "def cents(): ...\n",
        "shop/tax.py": "from shop.money import cents\n",
        "tests/test_tax.py": "from shop.tax import cents\n",
        "tests/test_money.py": "from shop.money import cents\n",
    }
    index = contract_index(files, {"shop/tax.py": "RATE = 1\n"})
    assert [(place.path, place.name) for place in imports.broken_imports(index)] == [("tests/test_tax.py", "cents")]
    assert "facts" not in vars(index.code.head.files["tests/test_money.py"])


@pytest.mark.parametrize(
    ("path", "fallback", "user", "text"),
    [
        ("compat.py", "FileNotFoundError = IOError\n", "a.py", "def f():\n    raise FileNotFoundError\n"),
        ("compat.go", "package a\nfunc min(a, b int) int { return a }", "a.go", "package a\nfunc f() { min(1, 2) }"),
        ("compat.js", "function structuredClone(a) {}\n", "a.js", "function f() { structuredClone(1) }\n"),
    ],
)
def test_a_name_that_the_language_supplies_is_not_left_behind(left, path, fallback, user, text):
    emptied = "package a\n" if path.endswith(".go") else "\n"
    assert left({"go.mod": "module a\n", path: fallback, user: text}, {path: emptied}) == []


def test_an_import_of_a_builtins_name_is_left_behind(left):
    files = {"compat.py": "TimeoutError = OSError\n", "a.py": "from compat import (\n    TimeoutError,\n)\n"}
    assert [place.split()[1] for place in left(files, {"compat.py": "X = 1\n"})] == ["TimeoutError"]
