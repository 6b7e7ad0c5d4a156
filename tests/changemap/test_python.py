"""One case for each rule by which Python's names are followed."""

import pytest

LEDGER = """
    class Ledger:
        def record(self): ...
        def copy(self):
            return self
        @classmethod
        def open(cls):
            return cls()

    class Decoy:
        def record(self): ...

    def audit(): ...
"""
RECORD = "shop/ledger.py::Ledger.record"
AUDIT = "shop/ledger.py::audit"


@pytest.fixture
def called(edges):
    """What each function of shop/use.py calls, by the function's name."""

    def found(source, **others):
        files = {"shop/__init__.py": "", "shop/ledger.py": LEDGER, "shop/use.py": source}
        calls = {}
        for edge in edges(files | {f"shop/{name}.py": text for name, text in others.items()}):
            source, target = edge.split(" -> ")
            if source.startswith("shop/use.py::"):
                calls.setdefault(source.partition("::")[2], set()).add(target)
        return calls

    return found


def test_every_form_of_import_is_followed(called):
    calls = called(
        """
        import shop.ledger
        import shop.ledger as book
        from . import ledger
        from .ledger import audit as check
        from shop.facade import inspect
        from shop.everything import *
        shortcut = check

        def dotted(): shop.ledger.audit()
        def module_alias(): book.audit()
        def submodule(): ledger.audit()
        def alias(): check()
        def re_export(): inspect()
        def wildcard(): audit()
        def assigned(): shortcut()
        def local():
            from shop.ledger import audit as here
            here()
        """,
        facade="from .ledger import audit as inspect",
        everything="from .ledger import *",
    )
    assert len(calls) == 8
    assert all(targets == {AUDIT} for targets in calls.values())


def test_a_receivers_declared_or_evident_type_is_followed(called):
    calls = called("""
        from typing import Iterator, Optional, cast
        from .ledger import Ledger
        BOOK = Ledger()
        def make() -> "Ledger": ...
        def evident(): return Ledger()
        def opened() -> Iterator[Ledger]: ...

        def by_parameter(x: Ledger): x.record()
        def by_optional(x: Optional[Ledger]): x.record()
        def by_union(x: "Ledger | None"): x.record()
        def by_local():
            x = Ledger()
            x.record()
        def by_global(): BOOK.record()
        def by_return(): make().record()
        def by_evident_return(): evident().record()
        def by_chain(): Ledger.open().copy().record()
        async def by_await(): (await make()).record()
        def by_loop(xs: list[Ledger]):
            for x in xs: x.record()
        def by_comprehension(xs: dict[str, Ledger]): return [x.record() for x in xs.values()]
        def by_index(xs: dict[str, Ledger]): xs["a"].record()
        def by_with():
            with opened() as x: x.record()
        def by_except():
            try: ...
            except Ledger as x: x.record()
        def by_cast(x): cast(Ledger, x).record()
        def by_isinstance(x):
            if isinstance(x, Ledger): x.record()
        def by_class(kind: type[Ledger]): kind().record()
        def by_bound_method(x: Ledger):
            write = x.record
            write()
        def by_format(x: Ledger): return f"{x.record()}"
        def by_tuple():
            count, x = pair()
            x.record()
        def pair() -> tuple[int, Ledger]: ...
    """)
    reached = {name for name, targets in calls.items() if RECORD in targets}
    assert reached == {name for name in calls if name.startswith("by_")}
    assert len(reached) == 20


def test_fields_and_properties_carry_types(called):
    calls = called("""
        from .ledger import Ledger

        class Base:
            declared: Ledger
            def __init__(self, given: Ledger):
                self.given = given
                self.late = None
            def start(self):
                self.late = Ledger()
            @property
            def computed(self) -> Ledger: ...

        class Till(Base):
            def a(self): self.declared.record()
            def b(self): self.given.record()
            def c(self): self.late.record()
            def d(self): self.computed.record()
    """)
    assert [calls[f"Till.{name}"] for name in "abcd"] == [{RECORD}] * 4


def test_methods_are_sought_in_pythons_order(called):
    calls = called("""
        class Top:
            def run(self): ...
        class Left(Top): ...
        class Right(Top):
            def run(self): super().run()
        class Both(Left, Right):
            def go(self): self.run()
            def __call__(self): ...
        def invoke(both: Both): both()
    """)
    assert calls == {
        "Right.run": {"shop/use.py::Top.run"},
        "Both.go": {"shop/use.py::Right.run"},
        "invoke": {"shop/use.py::Both.__call__"},
    }


def test_what_is_shadowed_or_unknown_gives_no_edge(called):
    assert not called("""
        from elsewhere import Ledger as Foreign
        from .ledger import Decoy, Ledger, audit

        def parameter(audit): audit()
        def local(f):
            audit = f
            audit()
        def loop(fs):
            for audit in fs: audit()
        def comprehension(fs): return [audit() for audit in fs]
        def closure(audit): return lambda: audit()
        def capture(x):
            match x:
                case [audit]: audit()
        def untyped(x): x.record()
        def foreign(x: Foreign): x.record()
        def either(x: Ledger | Decoy): x.record()
        def prose(): "audit()"  # audit()
        class Static:
            def record(self): ...
            @staticmethod
            def first(x): x.record()
            def bare(self): record()
    """)


def test_circular_definitions_end(called):
    assert not called(
        """
        from .other import a
        from .other import *
        class A(B): ...
        class B(A): ...
        x = y
        y = x
        def go(v: A):
            a(), missing(), v.nothing(), x.y()
        """,
        other="from .use import a\nfrom .use import *",
    )


def test_projects_are_found_under_src_and_scripts_find_their_neighbours(edges):
    assert edges(
        {
            "libs/pay/src/pay/__init__.py": "def charge(): ...",
            "libs/pay/src/pay/json.py": "def dumps(): ...",
            "libs/pay/src/pay/out.py": "import json\ndef write(): json.dumps()",
            "tools/helper.py": "def assist(): ...",
            "tools/run.py": "import helper, pay\ndef go(): helper.assist(), pay.charge()",
        }
    ) == {"tools/run.py::go -> tools/helper.py::assist", "tools/run.py::go -> libs/pay/src/pay/__init__.py::charge"}


def test_a_function_may_have_the_name_of_its_module(edges):
    files = {"lib/__init__.py": "from .sort import *", "lib/sort.py": "def sort(): ..."}
    assert edges(files | {"use.py": "import lib\ndef go(): lib.sort()"}) == {"use.py::go -> lib/sort.py::sort"}


def test_a_fixture_gives_its_type_to_a_test(edges):
    conftest = "import pytest\nfrom ledger import Ledger\n@pytest.fixture\ndef book():\n    yield Ledger()"
    files = {"ledger.py": LEDGER, "tests/conftest.py": conftest, "tests/test_a.py": "def test_it(book): book.record()"}
    assert "tests/test_a.py::test_it -> ledger.py::Ledger.record" in edges(files)


def test_entry_points_are_named(mapped_with_routes):
    source = """
        @app.route("/refunds", methods=["POST", "PUT"])
        def refund(): ...
        @router.get("/orders/{id}")
        async def order(): ...
        @cli.command()
        def sync_all(): ...
        @celery.task
        def retry(): ...
        @mock.patch("shop.x")
        def patched(): ...
        def view(): ...
        urlpatterns = [path("cart/", view)]
        def main(): ...
        if __name__ == "__main__":
            main()
    """
    package = {
        "shop/__init__.py": "from .a import Till",
        "shop/a.py": "class Till:\n def ring(s): ...\n def _x(s): ...",
    }
    nodes = mapped_with_routes({}, {"app.py": source, **package}).nodes
    assert {node.name: node.entry for node in nodes if node.entry} == {
        "refund": "POST|PUT /refunds",
        "order": "GET /orders/{id}",
        "sync_all": "command sync-all",
        "retry": "job retry",
        "view": "ANY /cart/",
        "main": "main",
        "app.py": "main",
        "Till": "public API",
        "Till.ring": "public API",
    }


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: (text + "# déjà vu\n").encode("latin-1"),
        lambda text: (text + "def broken(:\n").encode(),
        lambda text: (text + "deep = " + "(" * 3000 + "1" + ")" * 3000).encode(),
    ],
    ids=["crlf", "bom", "latin-1", "syntax error", "deep nesting"],
)
def test_a_file_maps_however_it_was_saved(mapped, saved):
    before = {"a/cafe.py": "def ete(): ...\n", "b/use.py": saved("from a.cafe import ete\ndef go():\n    ete()\n")}
    found = mapped(before, {"a/cafe.py": "def ete(): return 1\n"})
    assert [(edge.source, edge.target, edge.line) for edge in found.edges] == [("b/use.py::go", "a/cafe.py::ete", 3)]
    assert [(each.source, each.target, each.line) for each in found.dependencies] == [("b", "a", 1)]


def test_names_may_have_accents(mapped):
    before = {"café.py": "def été(): ...", "use.py": "from café import été\ndef go(): été()"}
    assert [edge.target for edge in mapped(before, {"café.py": "def été(): 1"}).edges] == ["café.py::été"]
