"""A field's type in the programming language is not its column's type."""

import pytest

MODELS = {
    "Order.java": "@Entity class Order {\n @Id Long id;\n TYPE due;\n}\n",
    "order.go": "package shop\ntype Order struct {\n gorm.Model\n Due TYPE\n}\n",
    "Order.cs": '[Table("orders")] class Order {\n public TYPE Due { get; set; }\n}\n',
    "order.py": "from sqlmodel import SQLModel\nclass Order(SQLModel, table=True):\n    due: TYPE\n",
}


@pytest.mark.parametrize(
    ("path", "old", "new", "changes"),
    [
        ("Order.java", "Date", "LocalDate", False),
        ("Order.java", "int", "Integer", False),
        ("Order.java", "Integer", "Long", True),
        ("Order.java", "@Column(length = 8) String", "@Column(length = 9) String", True),
        ("Order.java", "Date", "@Column(nullable = false) LocalDate", True),
        ("order.go", "string", "Status", False),
        ("order.go", "string", "int64", True),
        ("Order.cs", "int", "Status", False),
        ("Order.cs", "int", "long", True),
        ("order.py", "str", "EmailStr", False),
        ("order.py", "str", "int", True),
    ],
)
def test_a_column_changes_only_if_its_sql_is_known_to(contracts, path, old, new, changes):
    found = contracts({path: MODELS[path].replace("TYPE", old)}, {path: MODELS[path].replace("TYPE", new)})
    assert [each.change for each in found] == ["changed"] * changes
