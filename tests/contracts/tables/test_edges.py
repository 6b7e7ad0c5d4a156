"""The `data` edges from code to tables."""

import pytest

SCHEMA = {"db/schema.sql": "CREATE TABLE orders (id INT, total INT);"}
DJANGO = {
    "shop/models.py": "from django.db import models\nclass Order(models.Model):\n    total = models.IntegerField()\n"
}

# The files that declare the table, the file that queries it, and the table.
QUERIES = {
    "sql": (SCHEMA, "store.go", 'package store\nfunc load() { db.Query("SELECT id " + "FROM orders") }', "orders"),
    "django": (
        DJANGO,
        "views.py",
        "from shop.models import Order as O\ndef load():\n    O.objects.all()",
        "shop_order",
    ),
    "a service's model": (
        {"models.py": "from peewee import *\nclass Order(Model):\n    total = IntegerField()\n"},
        "service.py",
        "from models import Order\nclass Orders:\n    model = Order\n    def load(cls):\n        cls.model.select()",
        "order",
    ),
    "prisma": (
        {"schema.prisma": "model LineItem {\n id Int\n}"},
        "store.ts",
        "export function load() { return prisma.lineItem.findMany(); }",
        "LineItem",
    ),
    "prisma from a function": (
        {"schema.prisma": "model LineItem {\n id Int\n}"},
        "store.ts",
        "export function load() { return getPrisma().lineItem.findMany(); }",
        "LineItem",
    ),
    "drizzle": (
        {"schema.ts": 'import "drizzle-orm/pg-core";\nexport const order = pgTable("orders", { id: serial() });'},
        "store.ts",
        'import { order } from "./schema";\nexport function load() { return db.select().from(order); }',
        "orders",
    ),
    "gorm": (
        {"entity/order.go": "package entity\ntype Order struct { gorm.Model }"},
        "dao/order.go",
        "package dao\nfunc load() { var rows []entity.Order\n err := DB.Where(x).Find(&rows) }",
        "orders",
    ),
    "jpa": (
        {
            "shop/Sale.java": "package shop; @Entity class Sale { @Id Long id; }",
            "shop/SaleRepository.java": "package shop; interface SaleRepository extends JpaRepository<Sale, Long> {}",
        },
        "shop/Sales.java",
        "package shop; class Sales { SaleRepository sales;\n void load() { sales.findAll(); } }",
        "sale",
    ),
    "rails": (
        SCHEMA | {"app/models/order.rb": "class Order < ApplicationRecord\nend"},
        "app/controllers/orders_controller.rb",
        "class OrdersController\n def load\n Order.where(paid: true)\n end\nend",
        "orders",
    ),
    "entity framework": (
        {
            "ShopContext.cs": "class ShopContext { public DbSet<Order> Orders { get; set; } }",
            "Order.cs": "class Order { public int Id { get; set; } }",
        },
        "Handler.cs",
        "class Handler { void load() { _context.Orders.Add(order); } }",
        "Orders",
    ),
}


def data_edges(change_map):
    return {(edge.source, edge.target, edge.change) for edge in change_map.edges if edge.kind == "data"}


@pytest.mark.parametrize("way", QUERIES)
def test_a_new_query_is_an_edge_to_its_table(linked, way):
    declarations, path, code, table = QUERIES[way]

    change_map = linked(declarations, {path: code})

    [(source, target, change)] = data_edges(change_map)
    assert (source.partition("::")[0], target, change) == (path, f"table:{table}", "added")
    nodes = {node.id: node for node in change_map.nodes}
    assert source in nodes
    assert (nodes[target].kind, nodes[target].change, bool(nodes[target].columns)) == ("table", "unchanged", True)


def test_what_only_looks_like_a_query_is_left_out(linked):
    code = """
from billing import Order
def load():
    # db.execute("SELECT id FROM orders")
    print("Select one from orders")
    db.execute(f"SELECT id FROM orders{suffix}")
    db.execute("WITH orders AS (SELECT 1) SELECT * FROM orders JOIN unknown")
    return Order.objects.all()
"""
    assert data_edges(linked(SCHEMA | DJANGO, {"views.py": code})) == set()


def test_a_flow_runs_from_a_changed_handler_through_unchanged_code_to_the_table(linked):
    before = SCHEMA | {
        "store.py": 'def rows():\n    return db.execute("SELECT id FROM orders")\n',
        "service.py": "from store import rows\ndef orders():\n    return rows()\n",
    }

    change_map = linked(before, {"views.py": "from service import orders\ndef show():\n    return orders()\n"})

    assert {(edge.source, edge.target) for edge in change_map.edges} == {
        ("views.py::show", "service.py::orders"),
        ("service.py::orders", "store.py::rows"),
        ("store.py::rows", "table:orders"),
    }


def test_a_query_that_goes_is_a_removed_edge(linked):
    before = SCHEMA | {"store.py": 'def rows():\n    return db.execute("SELECT id FROM orders")\n'}

    change_map = linked(before, {"store.py": "def rows():\n    return []\n"})

    assert data_edges(change_map) == {("store.py::rows", "table:orders", "removed")}


def test_a_migration_alone_shows_the_code_that_uses_its_table(linked):
    before = SCHEMA | {"store.py": 'def rows():\n    return db.execute("SELECT id FROM orders")\n'}

    change_map = linked(before, {"db/v2.sql": "ALTER TABLE orders DROP total;"})

    assert data_edges(change_map) == {("store.py::rows", "table:orders", "unchanged")}
    [table] = [node for node in change_map.nodes if node.kind == "table"]
    assert (table.change, [column.name for column in table.columns]) == ("changed", ["id"])


def test_a_method_that_a_service_inherits_queries_the_services_model(linked):
    services = """
from models import Order
class Base:
    def save(cls):
        cls.model.update()
    def describe(cls):
        pass
class OrderService(Base):
    model = Order
"""
    before = {"models.py": "from peewee import *\nclass Order(Model):\n    id = IntegerField()\n", "base.py": services}
    views = "from base import OrderService\ndef pay(): OrderService.save()\ndef about(): OrderService.describe()\n"

    assert data_edges(linked(before, {"views.py": views})) == {("views.py::pay", "table:order", "added")}


def table_marks(change_map):
    return [(edge.target, edge.change) for edge in change_map.edges if edge.kind == "data"]


def test_a_query_through_another_manager_is_not_new(linked):
    models = {"shop/models.py": DJANGO["shop/models.py"] + "    unpaid = UnpaidManager()\n    labels = {}\n"}
    view = "from shop import models\ndef load():\n    return models.Order.%s\n"
    before = {**models, "views.py": view % "unpaid.filter()"}
    assert table_marks(linked(before, {"views.py": view % "objects.all()"})) == [("table:shop_order", "unchanged")]
    assert table_marks(linked(before, {"views.py": view % "labels.get(1)"})) == [("table:shop_order", "removed")]


def test_a_table_that_two_databases_define_differently_has_no_columns(linked):
    schemas = {**SCHEMA, "clickhouse/schema.sql": "CREATE TABLE shop.orders (id INT, total INT, city TEXT);"}
    change_map = linked(schemas, {"store.py": 'def load():\n    run("SELECT id FROM orders")\n'})
    assert [list(node.columns) for node in change_map.nodes if node.kind == "table"] == [[]]


def test_a_model_whose_table_is_not_in_the_schema_has_no_edge(linked):
    files = {**SCHEMA, "app/models/draft.rb": "class Draft < ApplicationRecord\nend\n"}
    assert table_marks(linked(files, {"app/load.rb": "def load\n  Draft.all\nend\n"})) == []


@pytest.mark.parametrize(("rest", "marks"), [("", []), (".save!", [("table:orders", "added")])])
def test_a_record_that_is_only_constructed_is_no_query(linked, rest, marks):
    files = {**SCHEMA, "app/models/order.rb": "class Order < ApplicationRecord\nend\n"}
    assert table_marks(linked(files, {"app/load.rb": f"def load\n  Order.new(id: 1){rest}\nend\n"})) == marks


def test_a_query_is_not_new_if_the_old_text_named_its_table(linked):
    store = 'def load():\n    run("SELECT id FROM users JOIN %s")\n'
    change_map = linked(SCHEMA | {"store.py": store % "FETCH u.orders"}, {"store.py": store % "orders"})
    assert table_marks(change_map) == [("table:orders", "unchanged")]
