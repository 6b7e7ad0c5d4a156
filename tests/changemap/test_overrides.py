"""A use of a member that a subclass replaces is not drawn as certain."""

import pytest

from reviewd.pages.diagrams.building import of_change
from tests.pages.samples import a_review

BASE = """
class Form: ...
class Base:
    form = Form
    def run(self): return %d
    @property
    def name(self): return 1
"""
SUBCLASS = "from base import Base\nclass Sub(Base):\n    %s\nclass Other(Base): ...\n"
USER = "from base import Base\nfrom sub import Other\ndef use(base: Base, other: Other):\n    return %s\n"


@pytest.mark.parametrize(
    ("member", "use", "expected"),
    [
        ("def run(self): ...", "base.run()", True),
        ("name = column()", "base.name", True),
        ("form = dict", "base.form()", True),
        ("def walk(self): ...", "base.run()", False),
        ("def run(self): ...", "other.run()", False),
        ("def run(self): ...", "Base().run()", False),
        ("def run(self): ...", "Base.run(base)", False),
        ("def run(self): ...", "base.run() + other.run()", False),
    ],
)
def test_an_edge_says_whether_a_subclass_replaces_its_target(mapped, member, use, expected):
    found = mapped({"base.py": BASE % 1, "sub.py": SUBCLASS % member}, {"use.py": USER % use})
    [edge] = [edge for edge in found.edges if not edge.target.endswith(("::Base", "::Other"))]
    assert edge.may_run_override is expected


@pytest.mark.parametrize(
    ("inherited", "own", "expected"),
    [
        ("void run()", "void run()", True),
        ("void run()", "void run(int times)", False),
        ("static void run()", "static void run()", False),
    ],
)
def test_an_overload_and_a_static_method_override_nothing(mapped, inherited, own, expected):
    base = "class Base {\n  %s {}\n  void start() { %s }\n}\n"
    before = {"Base.java": base % (inherited, ""), "Sub.java": f"class Sub extends Base {{\n  {own} {{}}\n}}\n"}
    [edge] = mapped(before, {"Base.java": base % (inherited, "run();")}).edges
    assert edge.may_run_override is expected


def test_the_arrow_says_so(mapped):
    before = {"base.py": BASE % 1, "sub.py": SUBCLASS % "def run(self): ...", "use.py": USER % "base.run()"}
    review = a_review(map=mapped(before, {"base.py": BASE % 2}), flow=[], contracts=[])
    assert "unless overridden" in repr(of_change(review).where)


def test_a_field_hides_the_property_of_a_base(edges):
    user = "from sub import Sub\ndef use(sub: Sub):\n    return sub.name\n"
    found = edges({"base.py": BASE % 1, "sub.py": SUBCLASS % "name = column()", "use.py": user}, "reference")
    assert {edge for edge in found if edge.startswith("use.py")} == {"use.py::use -> sub.py::Sub"}
