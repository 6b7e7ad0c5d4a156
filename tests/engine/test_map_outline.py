from reviewd.engine.prompts.map_outline import outline
from reviewd.records.changemap import ChangeMap, Edge, Node


def node(name, change):
    return Node(id=f"a.py::{name}", path="a.py", name=name, line=1, end_line=1, change=change)


def call(source, target, change):
    return Edge(source=f"a.py::{source}", target=f"a.py::{target}", kind="call", change=change, path="a.py", line=1)


def test_wrappers_that_are_alike_take_one_row():
    names = ["get", "put", "post"]
    nodes = [node("send", "unchanged"), *(node(name, "added") for name in names)]
    graph = ChangeMap(nodes=nodes, edges=[call(name, "send", "added") for name in names])
    assert outline(graph) == ["3 in a.py added alike: get, put, post; each calls ::send"]


def test_a_new_call_does_not_read_as_a_new_function():
    graph = ChangeMap(nodes=[node("pay", "changed"), node("log", "unchanged")], edges=[call("pay", "log", "added")])
    assert outline(graph) == ["a.py::pay changed; calls ::log (call added)"]
