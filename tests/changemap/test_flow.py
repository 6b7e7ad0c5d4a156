"""What the map says of a change's symbols and edges."""

from reviewd.changemap import flow, index
from reviewd.changemap.snapshot import FILE_COST
from reviewd.records.changemap import ChangeMap

SERVICE = """
    from shop import gateway

    class Refunds:
        def issue(self, order):
            check_balance(order)
            gateway.refund(order)
            gateway.log(order)

    def check_balance(order): ...
"""
SHOP = {
    "shop/__init__.py": "",
    "shop/gateway.py": "def refund(order): ...\ndef log(order): ...\n",
    "shop/service.py": SERVICE,
    "shop/api.py": """
        from shop.service import Refunds

        @app.post("/refunds")
        def create(): handle(Refunds())

        def handle(refunds: Refunds): refunds.issue(1)
    """,
}
QUEUED = """
    from shop import gateway

    class Refunds:
        def issue(self, order, *, now=False):
            enqueue(order)
            gateway.log(order)

    def enqueue(order):
        pass
"""


def marks(found):
    return {node.name: node.change for node in found.nodes if node.change != "unchanged"}


def calls(found):
    edges = (edge for edge in found.edges if edge.kind == "call")
    return {(edge.source.partition("::")[2], edge.target.partition("::")[2]): edge.change for edge in edges}


def node(found, name):
    return next(node for node in found.nodes if node.name == name)


def test_a_change_is_mapped_from_its_entry_point_to_what_it_calls(mapped_with_routes):
    found = mapped_with_routes(SHOP, {"shop/service.py": QUEUED, "README.md": "Hello\n"})
    assert marks(found) == {
        "Refunds.issue": "changed",
        "enqueue": "added",
        "check_balance": "removed",
        "README.md": "added",
    }
    assert calls(found) == {
        ("create", "handle"): "unchanged",
        ("handle", "Refunds.issue"): "unchanged",
        ("Refunds.issue", "enqueue"): "added",
        ("Refunds.issue", "log"): "unchanged",
        ("Refunds.issue", "refund"): "removed",
        ("Refunds.issue", "check_balance"): "removed",
    }
    issue = node(found, "Refunds.issue")
    assert (issue.old_signature, issue.signature) == ("def issue(self, order)", "def issue(self, order, *, now=False)")
    assert (issue.line, issue.end_line, issue.added, issue.removed, issue.component) == (4, 6, 2, 3, "service")
    assert node(found, "create").entry == "POST /refunds"
    assert ChangeMap.model_validate_json(found.model_dump_json()) == found


def test_renaming_moving_and_reordering_change_no_symbol(mapped):
    a, b, c = (f"def {name}():\n    return {name!r} * 1000\n\n\n" for name in "abc")
    before = {
        "old.py": a,
        "order.py": b + c,
        "from.py": "def d():\n    return 4\ndef stay(): ...\n",
        "to.py": "X = 1\n",
    }
    after = {"old.py": None, "new.py": a, "order.py": c + b, "from.py": "def stay(): ...\n"}
    found = mapped(before, after | {"to.py": "X = 1\ndef d():\n    return 4\n"})
    assert {node.id for node in found.nodes} == {"new.py", "order.py", "from.py", "to.py"}


def test_an_edit_in_a_renamed_file_keeps_its_other_edges_unchanged(mapped):
    found = mapped(SHOP, {"shop/service.py": None, "shop/moved.py": SERVICE.replace("refund(order)", "refund(None)")})
    assert marks(found) == {"Refunds.issue": "changed"}
    assert set(calls(found).values()) == {"unchanged"}


def test_a_call_that_still_names_a_removed_symbol_is_kept(mapped):
    users = {
        "shop/stale.py": "from shop.gateway import log\n\ndef by_name(): log(1)\n",
        "shop/mended.py": "from shop.gateway import log\ndef elsewhere(): log(1)\n",
    }
    after = {"shop/gateway.py": "def refund(order): ...\n"}
    found = mapped(SHOP | users, after | {"shop/mended.py": "from syslog import log\ndef elsewhere(): log(1)\n"})
    assert calls(found) == {
        ("by_name", "log"): "unchanged",
        ("Refunds.issue", "log"): "unchanged",
        ("elsewhere", "log"): "removed",
    }


def test_a_symbol_that_now_comes_from_elsewhere_raises_no_alarm(mapped):
    user = "from lib import A, tool\ndef use(a: A): a.m(), tool()\n"
    before = {"lib.py": "class A:\n    def m(self): ...\ndef tool(): ...\n", "use.py": user}
    found = mapped(before, {"lib.py": "from other import Base, tool\nclass A(Base): ...\n"})
    assert calls(found) == {("use", "A.m"): "removed", ("use", "tool"): "removed"}


def test_callers_are_followed_through_an_overridden_method(mapped):
    source = (
        "class Base:\n    def run(self): ...\nclass Job(Base):\n    def run(self): %s\ndef main(j: Base): j.run()\n"
    )
    found = mapped({"a.py": source % "1"}, {"a.py": source % "2"})
    assert {(edge.source, edge.kind, edge.target) for edge in found.edges} == {
        ("a.py::Base.run", "dispatch", "a.py::Job.run"),
        ("a.py::main", "call", "a.py::Base.run"),
    }


def test_callers_are_found_under_the_name_that_another_module_gives(mapped):
    before = {"a.py": "def f(): 1", "b.py": "from a import f as g", "c.py": "import b\ndef use(): b.g()"}
    assert calls(mapped(before, {"a.py": "def f(): 2"})) == {("use", "f"): "unchanged"}


def test_a_changed_constructor_is_called_where_its_class_is(mapped):
    source = "class Till:\n    def __init__(self): %s\n"
    found = mapped({"a.py": source % "1", "b.py": "import a\ndef make(): a.Till()"}, {"a.py": source % "2"})
    assert calls(found) == {("make", "Till.__init__"): "unchanged"}


def test_untested_is_said_only_where_no_test_could_get_there(mapped_with_routes):
    source = """
        def direct(): indirect()
        def indirect(): ...
        def alone(): ...
        @app.get("/orders")
        def requested(): ...
        @app.get("/ignored")
        def unrequested(): ...
        class Till:
            def __exit__(self): ...
            def ring(self): ...
    """
    test = "from a import direct\ndef test_it(client, till):\n    direct(), client.get('/orders'), till.ring()\n"
    found = mapped_with_routes({"tests/test_a.py": test}, {"a.py": source})
    assert {node.name: node.tested for node in found.nodes if node.kind == "function" and not node.test} == {
        "direct": True,
        "indirect": True,
        "alone": False,
        "requested": None,
        "unrequested": False,
        "Till.__exit__": None,
        "Till.ring": None,
    }


def test_a_common_name_is_searched_within_a_budget_and_the_map_says_so(mapped, monkeypatch):
    monkeypatch.setattr(flow, "MAP_BYTES", 0)
    monkeypatch.setattr(flow, "SEARCH_BYTES", 10 * FILE_COST)
    users = {f"far/user{n}.py": f"from core.a import run\ndef use{n}(): run()\n" for n in range(60)}
    near = {"core/a.py": "def run(): 1\ndef rare(): 1\n", "far/z.py": "from core.a import rare\ndef seldom(): rare()\n"}
    found = mapped(users | near, {"core/a.py": "def run(): 2\ndef rare(): 2\n"})
    assert ("seldom", "rare") in calls(found)
    assert 5 < len(calls(found)) < 20
    assert found.limits == ["Only the likeliest files were searched for callers of run: there may be more."]


def test_a_long_chain_of_callers_is_cut_and_the_map_says_so(mapped):
    chain = "".join(f"def f{n + 1}(): f{n}()\n" for n in range(9))
    found = mapped({"a.py": "def f0(): 1\n" + chain}, {"a.py": "def f0(): 2\n" + chain})
    assert [node.name for node in found.nodes] == [f"f{n}" for n in range(7)]
    assert found.limits == ["Not every chain of callers was followed to its entry point."]


def test_every_changed_file_is_on_the_map(mapped, repo):
    (repo.path / "link.py").symlink_to("a.py")
    before = {"gone.rb": "puts 1\n", "a.py": "import os\ndef f(): ...\n"}
    after = {"gone.rb": None, "a.py": "import sys\ndef f(): ...\n", "data.py": b"\0\1", "empty.py": "", "x\ny.md": "1"}
    found = {node.path: (node.kind, node.change) for node in mapped(before, after).nodes}
    assert found == {
        "gone.rb": ("file", "removed"),
        "a.py": ("file", "changed"),
        "data.py": ("file", "added"),
        "empty.py": ("file", "added"),
        "x\ny.md": ("file", "added"),
    }


def test_a_syntax_error_is_named_and_the_rest_is_mapped(mapped):
    found = mapped({}, {"a.py": "def good(): other()\ndef other(): ...\ndef bad(:\n"})
    assert calls(found) == {("good", "other"): "added"}
    assert "a.py could not be parsed" in found.limits[0]


def test_signatures_and_entries_are_redacted(mapped_with_routes):
    source = '@app.get("/hook/hunter2")\ndef f(key="hunter2"%s): ...\ndef g(): ...\nurls = [Route("/hunter2/", g)]\n'
    found = mapped_with_routes({"a.py": source % ""}, {"a.py": source.replace("g()", "g(x)") % ", more=1"}, redact=mask)
    assert "hunter2" not in found.model_dump_json()
    assert (node(found, "f").entry, node(found, "g").entry) == ("GET /hook/***", "route /***/")
    assert node(found, "f").old_signature == 'def f(key="***")'


def test_a_token_in_a_route_does_not_become_an_id(mapped):
    token = "hunter2" + "x" * 30
    found = mapped({}, {"a.js": f"app.post('/hook/{token}', (req, res) => res.end())"}, redact=mask)
    assert "POST /hook/***" in found.model_dump_json()
    assert "hunter2" not in found.model_dump_json()


def test_code_outside_symbols_is_unchanged_when_only_a_symbol_changes(mapped):
    found = mapped({"a.py": "def f(): 1\nf()\n"}, {"a.py": "def f(): 2\nf()\n"})
    assert {node.id: node.change for node in found.nodes} == {"a.py::f": "changed", "a.py": "unchanged"}


def test_past_the_limit_files_are_mapped_as_wholes(mapped, monkeypatch):
    monkeypatch.setattr(index, "MAX_CHANGED_BYTES", 1.5 * FILE_COST)
    found = mapped({}, {"tests/test_a.py": "def test_f(): ...", "z.py": "def f(): ..."})
    assert [node.id for node in found.nodes] == ["z.py::f", "tests/test_a.py"]
    assert found.limits == ["Too much changed to parse it all: tests/test_a.py went on the map as whole files."]


def mask(path, text):
    return text.replace("hunter2", "***")


def test_a_command_whose_name_a_removed_line_quotes_may_not_be_new(mapped):
    after = "@cli.group()\ndef db(): ...\n@cli.command()\ndef sync(): ...\n"
    found = mapped({"cli.py": "cli.add_command(library, 'db')\n"}, {"cli.py": after})
    assert (node(found, "db").may_have_old_entry, node(found, "sync").may_have_old_entry) == (True, False)


def test_an_edge_is_through_super_only_if_all_its_calls_are(mapped):
    source = """
class Base:
    def hide(self): ...
class Post(Base):
    def only(self): super().hide()
    def both(self):
        super().hide()
        self.hide()
"""
    calls = [edge for edge in mapped({}, {"a.py": source}).edges if edge.kind == "call"]
    assert {edge.source: edge.is_through_super for edge in calls} == {"a.py::Post.only": True, "a.py::Post.both": False}
