"""Tables and columns as each framework's models declare them."""

import pytest

from reviewd.contracts.tables.catalog import TableCatalog
from reviewd.contracts.tables.changes import find_table_changes
from reviewd.records.diff import Side

APPLICATIONS = {
    "django": {
        "core/models.py": """
from django.db import models
class Stamped(models.Model):
    created = models.DateTimeField()
    class Meta:
        abstract = True
""",
        "shop/models/orders.py": """
from django.db import models
class Order(Stamped):
    buyer = models.ForeignKey("auth.User", models.CASCADE)
    total = models.IntegerField(db_column="cents")
    tags = models.ManyToManyField("Tag")
class Gift(Order):
    class Meta:
        proxy = True
class OrderForm(forms.Form):
    note = forms.CharField()
""",
    },
    "sqlalchemy": {
        "models.py": """
class Stamped:
    created = Column(DateTime)
class Order(Stamped, Base):
    __tablename__ = "orders"
    id: Mapped[int] = mapped_column(primary_key=True)
    total = Column("cents", Integer)
    note: Mapped[str | None]
    buyer: Mapped["User"] = relationship()
class Gift(Order):
    wrapping = Column(String)
class LineItem(db.Model):
    id = db.Column(db.Integer)
tags = Table("order_tags", Base.metadata, Column("order_id", ForeignKey("orders.id")))
"""
    },
    "sqlmodel": {
        "models.py": """
from sqlmodel import SQLModel
class OrderBase(SQLModel):
    total: int
class OrderCreate(OrderBase):
    coupon: str
class Order(OrderBase, table=True):
    id: int | None = Field(default=None, primary_key=True)
    buyer: User = Relationship()
"""
    },
    "peewee": {
        "models.py": """
from peewee import *
class Base(Model):
    created = DateTimeField()
class Order(Base):
    buyer = ForeignKeyField(User)
    class Meta:
        table_name = "orders"
"""
    },
    "prisma": {
        "schema.prisma": """
model Order {
  id    Int  @id // a comment with a }
  total Int  @map("cents")
  state State
  lines Line[]
  @@map("orders")
}
model Line {
  order   Order @relation(fields: [orderId], references: [id])
  orderId Int
}
"""
    },
    "drizzle": {
        "schema.ts": """
import { pgTable } from "drizzle-orm/pg-core";
const stamps = { created: timestamp("created_at") };
function owner() { return text("owner_id").notNull(); }
export const orders = pgTable("orders", {
  id: serial().primaryKey(), total: integer("cents"), owner: owner(), ...stamps
});
"""
    },
    "gorm": {
        "order.go": """
package shop
type Order struct {
    gorm.Model
    BuyerID uint
    Buyer Buyer
    Total int `gorm:"column:cents"`
    Lines []Line
    Cached int `gorm:"-"`
}
type Buyer struct { ID uint `gorm:"primaryKey"` }
func (*Buyer) TableName() string { return "people" }
type OrderView struct { Order; Rank int }
"""
    },
    "jpa": {
        "Base.java": "@MappedSuperclass class Base { @Id Long id; }",
        "LineItem.java": """
@Entity class LineItem extends Base {
    static final int MAX = 9;
    @Column(name = "cents") int total;
    String giftNote;
    @ManyToOne Order order;
    @OneToMany List<Tax> taxes;
    @Transient int cached;
}
""",
    },
    "rails": {
        "db/schema.rb": """
ActiveRecord::Schema[8.0].define(version: 1) do
  create_table "people", force: :cascade do |t|
    t.string "name", null: false
    t.index ["name"]
  end
end
""",
        "app/models/person.rb": "class Person < ApplicationRecord\nend\n",
    },
    "entity framework": {
        "ShopContext.cs": """
class ShopContext : DbContext {
    public DbSet<Order> Orders { get; set; }
    public DbSet<Buyer> Buyers => Set<Buyer>();
    void OnModelCreating(ModelBuilder builder) {
        builder.Entity<Buyer>().ToTable("People");
        builder.Entity<Order>(order => { order.Property(o => o.Total).HasColumnName("Cents"); });
    }
}
""",
        "Entity.cs": "class Entity { public int Id { get; set; } }",
        "Buyer.cs": "class Buyer : Entity { public List<Order> Orders { get; set; } }",
        "Order.cs": """
class Order : Entity {
    public int Total { get; set; }
    public Buyer Buyer { get; set; }
    public int Twice => Total * 2;
    [NotMapped] public int Cached { get; set; }
}
""",
        "OrderDto.cs": "class OrderDto { public int Total { get; set; } }",
    },
}
TABLES = {
    "django": {"shop_order": "id created buyer_id cents", "shop_order_tags": "id order_id tag_id"},
    "sqlalchemy": {"orders": "created id cents note wrapping", "line_item": "id", "order_tags": "order_id"},
    "sqlmodel": {"order": "total id"},
    "peewee": {"orders": "id created buyer_id"},
    "prisma": {"orders": "id cents state", "Line": "orderId"},
    "drizzle": {"orders": "created_at id cents owner_id"},
    "gorm": {"orders": "id created_at updated_at deleted_at buyer_id cents", "people": "id"},
    "jpa": {"line_item": "id cents gift_note order_id"},
    "rails": {"people": "id name"},
    "entity framework": {"Orders": "Id Cents", "People": "Id"},
}


def summary(contracts):
    return [(each.change, each.old_name, each.name, each.note) for each in contracts]


@pytest.mark.parametrize("framework", APPLICATIONS)
def test_a_new_model_is_one_table_with_its_columns(contracts, framework):
    found = contracts({"README": ""}, APPLICATIONS[framework])

    assert {(each.kind, each.change) for each in found} == {("table", "added")}
    assert {each.name: " ".join(column.name for column in each.columns) for each in found} == TABLES[framework]


def test_the_catalog_has_each_tables_class_and_each_columns_field(contract_index):
    index = contract_index({"README": ""}, APPLICATIONS["prisma"] | APPLICATIONS["rails"])

    tables = TableCatalog(index).tables(Side.NEW)

    assert tables["orders"].columns["cents"].attribute == "total"
    assert [(model.name, model.path) for model in tables["people"].models] == [("Person", "app/models/person.rb")]


def test_a_field_of_an_abstract_class_reaches_the_tables_of_other_files(contracts):
    before = APPLICATIONS["django"]
    edited = before["core/models.py"].replace(
        "    class Meta", "    seen = models.DateField(null=True)\n    class Meta"
    )

    [column] = contracts(before, {"core/models.py": edited})

    assert (column.name, column.after, column.path, column.line) == (
        "shop_order.seen",
        "DateField",
        "core/models.py",
        4,
    )


def test_a_model_that_moves_or_a_field_that_keeps_its_column_changes_nothing(contracts):
    before = APPLICATIONS["prisma"]
    moved = before["schema.prisma"].replace("total Int", "amount Int")

    assert contracts(before, {"schema.prisma": None, "db/shop.prisma": f"\n\n{moved}"}) == []


def test_a_table_and_a_column_are_renamed_in_the_model_alone(contracts):
    before = APPLICATIONS["prisma"]
    edited = before["schema.prisma"].replace('"orders"', '"sales"').replace("orderId Int", "saleId Int")

    assert summary(contracts(before, {"schema.prisma": edited})) == [
        ("renamed", "Line.orderId", "Line.saleId", None),
        ("renamed", "orders", "sales", None),
    ]


def test_a_second_servers_model_of_an_existing_table_adds_nothing(contracts):
    struct = 'package shop\ntype Order struct { ID int `gorm:"primaryKey"` }\n'

    assert contracts(APPLICATIONS["peewee"], {"order.go": struct}) == []


def test_a_model_that_changes_without_a_migration_is_marked(contracts):
    model = "model Order {\n  id Int\n%s}\n"
    before = {"schema.prisma": model % "", "migrations/1_init/migration.sql": 'CREATE TABLE "Order" ("id" INT);'}
    after = {
        "schema.prisma": model % "  note String?\n  paid Boolean\n",
        "migrations/2_note/migration.sql": 'ALTER TABLE "Order" ADD COLUMN "note" TEXT;',
    }

    found = contracts(before, after)

    assert summary(found) == [("added", None, "Order.note", None), ("added", None, "Order.paid", "no migration")]
    assert [(each.path, each.line) for each in found] == [("schema.prisma", 3), ("schema.prisma", 4)]


def test_a_move_to_mapped_columns_shows_only_what_differs(contracts):
    model = 'class Order(Base):\n    __tablename__ = "orders"\n    %s\n    %s\n    %s\n'
    before = model % (
        "id = Column(Integer, primary_key=True)",
        'buyer = Column(String(8), ForeignKey("users.name"), nullable=False)',
        "paid = Column(Boolean)",
    )
    after = model % (
        "id: Mapped[int] = mapped_column(primary_key=True)",
        'buyer: Mapped[str] = mapped_column(ForeignKey("users.name"))',
        "paid: Mapped[bool] = mapped_column()",
    )

    [column] = contracts({"models.py": before}, {"models.py": after})

    assert (column.name, column.before, column.after) == ("orders.paid", "Boolean", "Boolean not null")


def test_a_serialized_field_keeps_its_column_when_its_go_type_changes(contracts):
    model = 'package shop\ntype Order struct {\n gorm.Model\n Address %s `gorm:"serializer:json"`\n}\n'

    assert contracts({"order.go": model % "Address"}, {"order.go": model % "postal.Address"}) == []


@pytest.mark.parametrize(("call", "note"), [("AutoMigrate", None), ("First", "no migration")])
def test_gorm_adds_a_column_itself_if_the_code_lets_it(contracts, call, note):
    model = 'package app\ntype Order struct {\n\tID uint `gorm:"primaryKey"`\n%s}\n'
    before = {
        "db/migrations/001.sql": "CREATE TABLE orders (id INT);",
        "migrations/run.go": f"package app\nfunc run(db *gorm.DB) {{ db.{call}(&Order{{}}) }}\n",
        "order.go": model % "",
    }
    found = contracts(before, {"order.go": model % "\tTotal int\n"})
    assert [each.note for each in found if each.kind == "column"] == [note]


def test_a_model_named_like_a_library_type_removes_no_column(contracts):
    item = 'package m\ntype Item struct {\n ID int `gorm:"primaryKey"`\n Total time.Duration\n}\n'
    duration = 'package m\ntype Duration struct {\n ID int `gorm:"primaryKey"`\n}\n'
    found = contracts({"m/item.go": item}, {"m/duration.go": duration})
    assert [each.name for each in found if each.kind in ("table", "column")] == ["durations"]


def test_a_rails_column_that_is_no_longer_unsigned_is_changed(contracts):
    schema = 'create_table "names" do |t|\n  t.bigint "user_id"%s\nend\n'
    found = contracts({"db/schema.rb": schema % ", unsigned: true"}, {"db/schema.rb": schema % ""})
    assert [(each.name, each.before, each.after) for each in found] == [("names.user_id", "bigint unsigned", "bigint")]


FLASK_USERS = "class User(db.Model):\n    __tablename__ = 'users'\n    id = db.Column(db.Integer, primary_key=True)\n"
FLASK_ADMINS = "class Admin(User):\n    __tablename__ = 'admins'\n"
JPA_USERS = '@Entity @Table(name = "users") %s class User {\n @Id Long id;\n}\n'
JPA_ADMINS = "@Entity %s class Admin extends User {\n String level;\n}\n"
EF_CLASSES = "class User { public int Id { get; set; } }\nclass Admin : User { public int Level { get; set; } }\n"
EF_CONTEXT = "class Shop {\n public DbSet<User> Users { get; set; }\n public DbSet<Admin> Admins { get; set; }\n}\n"


@pytest.mark.parametrize(
    ("path", "text", "tables"),
    [
        ("models.py", FLASK_USERS + FLASK_ADMINS, ["users"]),
        ("models.py", FLASK_USERS + FLASK_ADMINS + "    id = db.Column(primary_key=True)\n", ["users", "admins"]),
        ("User.java", JPA_USERS % "" + JPA_ADMINS % '@Table(name = "admins")', ["users"]),
        ("User.java", JPA_USERS % "@Inheritance(strategy = JOINED)" + JPA_ADMINS % "", ["users", "admin"]),
        ("ShopContext.cs", EF_CLASSES + EF_CONTEXT, ["users"]),
        ("ShopContext.cs", EF_CLASSES.replace("class A", '[Table("A")] class A') + EF_CONTEXT, ["users", "a"]),
    ],
)
def test_a_subclass_has_a_table_only_if_its_framework_gives_it_one(contract_index, path, text, tables):
    assert list(TableCatalog(contract_index({"README": ""}, {path: text})).tables(Side.NEW)) == tables


@pytest.mark.parametrize(("keyword", "columns"), [("record", ["Id", "Cents"]), ("class", [])])
def test_the_parameters_of_a_record_are_columns(contract_index, keyword, columns):
    order = f'{keyword} Order(int Id, [property: Column("Cents")] int Total, List<Line> Lines);'
    files = {"ShopContext.cs": "class Shop { public DbSet<Order> Orders { get; set; } }", "Order.cs": order}
    tables = TableCatalog(contract_index({"README": ""}, files)).tables(Side.NEW)
    assert [column.name for table in tables.values() for column in table.columns.values()] == columns


def test_a_column_that_only_one_of_two_programs_loses_is_not_passed_over_in_silence(contract_index):
    code = "class Shop { public DbSet<Order> Orders { get; set; } }\nrecord Order(int Id%s);"
    before = dict.fromkeys(["web/ShopContext.cs", "admin/ShopContext.cs"], code % ", int Total")
    index = contract_index(before, {"web/ShopContext.cs": code % ""})
    [doubt] = find_table_changes(index)
    assert doubt.path == "web/ShopContext.cs"
    assert doubt.reason.startswith("its `Order` loses the column `Total`")

    index = contract_index(before, {"web/ShopContext.cs": code % ", int Total, int Tax"})
    assert [contract.name for contract in find_table_changes(index)] == ["Orders.Tax"]
