"""Tables and columns as migrations change them."""

import pytest

from reviewd.contracts import find_contracts

INITIAL = "CREATE TABLE orders (id INT PRIMARY KEY, total INT, note TEXT, CHECK (total > 0));"

DJANGO = "from django.db import migrations, models\nclass Migration(migrations.Migration):\n    operations = [%s]\n"
ALEMBIC = 'from alembic import op\nrevision = "%s"\ndown_revision = %s\ndef upgrade():\n%s\n'

# Each renames `total`, drops `note` and adds `paid`, and has a downgrade that must not count.
MIGRATIONS = {
    "sql": (
        {"db/1.up.sql": INITIAL},
        {
            "db/2.up.sql": "ALTER TABLE public.orders RENAME COLUMN total TO cents;\n"
            "-- ALTER TABLE orders DROP id;\n"
            "alter table `orders` drop note, add paid bool default 'a;b', add index (paid);",
            "db/2.down.sql": "ALTER TABLE orders DROP paid;",
        },
    ),
    "goose": (
        {"db/1.sql": f"-- +goose Up\n{INITIAL}\n-- +goose Down\nDROP TABLE orders;"},
        {
            "db/2.sql": "-- +goose Up\nALTER TABLE orders CHANGE total cents INT, DROP COLUMN note;\n"
            "DO $$ BEGIN ALTER TABLE orders ADD COLUMN IF NOT EXISTS paid BOOL; END $$;\n"
            "-- +goose Down\nALTER TABLE orders DROP paid;"
        },
    ),
    "go strings": (
        {"store/v1.go": f"package store\nconst v1 = `{INITIAL}`"},
        {
            "store/v2.go": 'package store\nfunc up() {\n db.Exec("ALTER TABLE orders " + "RENAME total TO cents")\n'
            " db.Exec(`ALTER TABLE orders DROP note; ALTER TABLE orders ADD paid BOOL`)\n"
            ' db.Exec("DROP TABLE " + name)\n log("drop table failed: %v")\n}\n'
            'func down() { db.Exec("ALTER TABLE orders DROP paid") }'
        },
    ),
    "django": (
        {
            "shop/migrations/0001_initial.py": DJANGO
            % """migrations.CreateModel(name="Order", options={"db_table": "orders"}, fields=[
                   ("total", models.IntegerField()), ("note", models.TextField())])"""
        },
        {
            "shop/migrations/0002_paid.py": DJANGO
            % """migrations.RenameField("order", "total", "cents"), migrations.RemoveField("order", name="note"),
                 migrations.AddField(model_name="order", name="paid", field=models.BooleanField()),
                 migrations.AlterField("order", "cents", models.IntegerField(help_text="In cents")),
                 migrations.RunSQL("SELECT 1", "ALTER TABLE orders DROP paid")"""
        },
    ),
    "alembic": (
        {
            "versions/f.py": ALEMBIC % ("f", None, '    op.create_table("orders", sa.Column("total", sa.Integer))'),
            "versions/a.py": ALEMBIC % ("a", '"f"', '    op.add_column("orders", sa.Column("note", sa.Text))'),
        },
        {
            "versions/c.py": ALEMBIC
            % (
                "c",
                '"a"',
                """    op.alter_column("orders", "total", new_column_name="cents")
    with op.batch_alter_table("orders") as batch:
        batch.drop_column("note")
        batch.add_column(sa.Column("paid", sa.Boolean()))
def downgrade():
    op.drop_column("orders", "paid")""",
            )
        },
    ),
    "peewee": (
        {"README": ""},
        {
            "db.py": 'rename_column(migrator, "orders", "total", "cents")\n'
            'migrate(migrator.drop_column("orders", "note"), migrator.add_column("orders", "paid", BooleanField()))'
        },
    ),
    "peewee-migrate": (
        {"README": ""},
        {
            "migrations/2.py": 'def migrate(migrator):\n migrator.rename_field("orders", "total", "cents")\n'
            ' migrator.remove_fields("orders", "note")\n migrator.add_fields("orders", paid=pw.BooleanField())\n'
            'def rollback(migrator):\n migrator.remove_fields("orders", "paid")'
        },
    ),
    "knex": (
        {
            "migrations/1.js": 'exports.up = (knex) => knex.schema.createTable("orders", (t) => {\n'
            ' t.increments(); t.integer("total").notNullable(); t.text("note"); t.index("total") })'
        },
        {
            "migrations/2.js": 'exports.up = (k) => k.schema.table("orders", t => t.renameColumn("total", "cents"))'
            '\n.alterTable("orders", function (t) {\n t.dropColumn("note")\n t.boolean("paid").defaultTo(false) })\n'
            'exports.down = (knex) => knex.schema.table("orders", (t) => t.dropColumn("paid"))'
        },
    ),
    "kysely": (
        {
            "migrations/1.ts": 'export const up = (db) => db.schema.createTable("orders")\n'
            '.addColumn("total", "integer", (c) => c.notNull())\n.addColumn("note", "text").execute()'
        },
        {
            "migrations/2.ts": 'export const up = (db) => db.schema.alterTable("orders")\n'
            '.renameColumn("total", "cents")\n.dropColumn("note")\n.addColumn("paid", "boolean").execute()'
        },
    ),
    "rails": (
        {"db/migrate/1_a.rb": "def change\n create_table :orders do |t|\n t.integer :total\n t.text :note\n end\nend"},
        {
            "db/migrate/2_b.rb": "def up\n rename_column :orders, :total, :cents\n"
            " change_table :orders do |t|\n t.remove :note\n t.boolean :paid\n end\nend\n"
            "def down\n remove_column :orders, :paid\nend"
        },
    ),
    "entity framework": (
        {
            "Migrations/1_A.cs": """class A : Migration { void Up(MigrationBuilder b) {
                b.CreateTable(name: "orders", columns: t => new { total = t.Column<int>(), note = t.Column<string>() });
            } }"""
        },
        {
            "Migrations/2_B.cs": """class B : Migration { void Up(MigrationBuilder b) {
                b.RenameColumn(name: "total", table: "orders", newName: "cents");
                b.DropColumn(name: "note", table: "orders");
                b.AddColumn<bool>(name: "paid", table: "orders");
            } void Down(MigrationBuilder b) { b.DropColumn(name: "paid", table: "orders"); } }""",
            "Migrations/2_B.Designer.cs": 'class B { void M(ModelBuilder m) { m.Entity("X", b => b.ToTable("x")); } }',
        },
    ),
}


def summary(contracts):
    return [(each.change, each.old_name, each.name) for each in contracts]


@pytest.mark.parametrize("tool", MIGRATIONS)
def test_a_migration_renames_drops_and_adds_columns(contracts, tool):
    assert summary(contracts(*MIGRATIONS[tool])) == [
        ("renamed", "orders.total", "orders.cents"),
        ("removed", None, "orders.note"),
        ("added", None, "orders.paid"),
    ]


def test_a_changed_column_has_its_definition_before_and_after(contracts):
    altered = "ALTER TABLE orders ALTER total TYPE numeric(8, 2) USING total::numeric,\n ALTER total SET NOT NULL;"

    [column] = contracts({"db/1.sql": INITIAL}, {"db/2.sql": altered})

    assert (column.before, column.after) == ("int", "numeric(8, 2) not null")
    assert (column.change, column.path, column.line) == ("changed", "db/2.sql", 2)


def test_migrations_that_cancel_out_change_nothing(contracts):
    after = {"db/9.sql": "ALTER TABLE orders ADD paid BOOL;", "db/10.sql": "ALTER TABLE orders DROP paid;"}

    assert contracts({"db/1.sql": INITIAL}, after) == []


def test_a_table_that_is_rebuilt_shows_only_what_differs(contracts):
    rebuild = (
        "CREATE TABLE fresh (id INT PRIMARY KEY, total INT); DROP TABLE orders; ALTER TABLE fresh RENAME TO orders;"
    )

    assert summary(contracts({"db/1.sql": INITIAL}, {"db/2.sql": rebuild})) == [("removed", None, "orders.note")]


def test_an_edited_migration_shows_the_edit(contracts):
    edited = INITIAL.replace("note TEXT", "note TEXT, key TEXT")

    assert summary(contracts({"db/1.sql": INITIAL}, {"db/1.sql": edited})) == [("added", None, "orders.key")]


def test_tables_are_renamed_and_dropped(contracts):
    before = {"db/1.sql": f"{INITIAL} CREATE TABLE carts (id INT);"}

    dropped, renamed = contracts(before, {"db/2.sql": "RENAME TABLE orders TO sales; DROP TABLE IF EXISTS carts;"})

    assert summary([dropped, renamed]) == [("removed", None, "carts"), ("renamed", "orders", "sales")]
    assert [column.name for column in dropped.columns] == ["id"]


def test_a_table_is_renamed_in_a_schema_file(contracts):
    found = contracts({"schema.sql": INITIAL}, {"schema.sql": INITIAL.replace("orders", "sales")})

    assert summary(found) == [("renamed", "orders", "sales")]


def test_a_second_dialect_adds_no_tables(contracts):
    assert contracts({"db/mysql/schema.sql": INITIAL}, {"db/postgres/schema.sql": INITIAL}) == []


def test_deleting_old_migrations_removes_nothing(contracts):
    before = MIGRATIONS["rails"][0] | {"db/schema.rb": 'create_table "orders" do |t|\n t.integer "total"\nend'}

    assert contracts(before, {"db/migrate/1_a.rb": None}) == []


def test_a_statement_that_breaks_off_is_not_examined(contract_index):
    index = contract_index({"db/1.sql": INITIAL}, {"db/1.sql": "CREATE TABLE orders (id INT,"})

    assert find_contracts(index) == []
    assert [(each.path, each.subject) for each in index.not_examined] == [("db/1.sql", "tables")]


@pytest.mark.parametrize(
    "downgrade",
    [
        "down := []string{`DROP TABLE orders`}",
        "const downSQL = `DROP TABLE orders`",
        "var ordersDown = `DROP TABLE orders`",
        "migrations.MustRegisterTx(up, func(db DB) error { return db.Exec(`DROP TABLE orders`) })",
    ],
)
def test_a_go_migrations_downgrade_is_not_replayed(contracts, downgrade):
    migration = f"package m\nconst downtime = `CREATE TABLE orders (id int)`\nfunc init() {{\n{downgrade}\n}}\n"

    assert [(each.change, each.name) for each in contracts({}, {"migrate/1_orders.go": migration})] == [
        ("added", "orders")
    ]


@pytest.mark.parametrize(
    "script",
    [
        INITIAL.replace("id INT PRIMARY KEY, total INT", "id INTEGER, total INTEGER, PRIMARY KEY (id)"),
        f"{INITIAL} ALTER TABLE orders ADD COLUMN IF NOT EXISTS note TEXT DEFAULT '';",
        f'{INITIAL} CREATE TEMP TABLE "copy" (id INT); DROP TABLE "copy";',
    ],
)
def test_another_script_for_the_same_schema_changes_nothing(contracts, script):
    assert contracts({"schema.sql": INITIAL}, {"schema.sql": script}) == []


def test_a_nullable_column_that_leaves_a_longer_key_is_unchanged(contracts):
    table = "CREATE TABLE pages (hash TEXT NOT NULL, size INT NULL, PRIMARY KEY (%s));"

    assert contracts({"schema.sql": table % "hash, size"}, {"schema.sql": table % "hash"}) == []
