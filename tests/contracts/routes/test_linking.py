import pytest

SERVER = {
    "server/app.py": 'from server import orders\napp = FastAPI()\napp.include_router(orders.router, prefix="/api")\n',
    "server/orders.py": """
from server.store import load
router = APIRouter(prefix="/orders")
@router.get("/{id}")
def show(id): return load(id)
@router.get("/latest")
def latest(): ...
@router.delete("/{id}")
def remove(id): ...
""",
    "server/store.py": "def load(id):\n    return 1\n",
}
CLIENT = {
    "web/urls.ts": 'const root = "/api"\nexport default { order: (id: string) => `${root}/orders/${id}` }\n',
    "web/service.ts": 'import urls from "./urls"\nexport function getOrder(id) { return axios.get(urls.order(id)) }\n',
    "web/hook.ts": 'import { getOrder } from "./service"\nexport function useOrder(id) { return getOrder(id) }\n',
    "web/page.ts": 'import { useOrder } from "./hook"\nexport function Page() { return useOrder(1) }\n',
}


def steps(change_map, *kinds):
    edges = [edge for edge in change_map.edges if edge.kind in kinds]
    return {(edge.source.partition("::")[2], edge.target.partition("::")[2], edge.change) for edge in edges}


def test_a_change_on_the_server_has_the_way_from_the_client(linked):
    found = linked(SERVER | CLIENT, {"server/store.py": "def load(id):\n    return 2\n"})
    assert steps(found, "http", "call") == {("getOrder", "show", "unchanged"), ("show", "load", "unchanged")}
    assert {node.name: node.entry for node in found.nodes if node.entry} == {"show": "GET /api/orders/{id}"}


def test_a_change_on_the_client_has_the_way_to_the_handler(linked):
    found = linked(SERVER | CLIENT, {"web/page.ts": CLIENT["web/page.ts"].replace("1", "2")})
    way = [("Page", "useOrder"), ("useOrder", "getOrder"), ("getOrder", "show")]
    assert steps(found, "http", "call") == {(*step, "unchanged") for step in way}
    assert {end for edge in found.edges for end in (edge.source, edge.target)} <= {node.id for node in found.nodes}


def test_a_request_that_changes_its_method_is_one_edge_removed_and_one_added(linked):
    found = linked(SERVER | CLIENT, {"web/service.ts": CLIENT["web/service.ts"].replace(".get(", ".delete(")})
    assert steps(found, "http") == {("getOrder", "show", "removed"), ("getOrder", "remove", "added")}


@pytest.mark.parametrize(
    ("path", "code", "handler"),
    [
        ("a.js", "function f() { fetch('/api/orders/latest?x=1') }", "latest"),
        ("a.js", "function f(id) { fetch('/api/orders/' + id, { method: 'DELETE' }) }", "remove"),
        ("a.js", "const api = axios.create({ baseURL: '/api/orders' })\nfunction f() { api.get('/latest') }", "latest"),
        ("a.py", "import httpx\ndef f(id): httpx.get(f'http://shop:8000/api/orders/{id}')", "show"),
        ("a.js", "function f(id, options) { fetch(`/api/orders/${id}`, options) }", None),
        ("a.js", "function f() { fetch('https://example.com/api/orders/latest') }", None),
        ("a.js", "function f(host) { fetch(`https://${host}/api/orders/latest`) }", None),
        ("a.js", "function f() { fetch('/api/orders/archive') }", None),
        ("a.js", "function f() { fetch('/api/orders/7') }", "show"),
        ("sdk/a.py", "import httpx\ndef f(base): httpx.get(f'{base}/api/orders/latest')", "latest"),
        ("server/a.py", "import httpx\ndef f(peer): httpx.get(f'{peer}/api/orders/latest')", None),
        ("server/a.py", "import httpx\ndef f(): httpx.get('http://localhost:11434/api/orders/latest')", None),
        ("a.js", "function f(kind) { fetch(`/api/${kind}/latest`) }", None),
        ("a.py", "import requests\ndef f(base): requests.get(f'{base}/orders/latest')", None),
    ],
)
def test_a_call_gets_an_edge_only_if_its_route_is_certain(linked, path, code, handler):
    found = linked(SERVER, {path: code + "\n"})
    assert steps(found, "http") == ({("f", handler, "added")} if handler else set())


def test_an_action_of_a_controller_is_an_entry_point(linked):
    before = {
        "config/routes.rb": "Rails.application.routes.draw do\n  resources :notes, only: :update\nend\n",
        "app/controllers/notes_controller.rb": "class NotesController\n  def update\n    1\n  end\nend\n",
    }
    after = {path: text.replace("1", "2") for path, text in before.items()}
    (node,) = [node for node in linked(before, after).nodes if node.entry]
    assert (node.name, node.entry, node.tested) == ("NotesController.update", "PATCH|PUT /notes/{id}", None)


def test_a_route_without_a_controller_is_not_given_to_its_namesake_in_a_namespace(linked):
    routes = "Rails.application.routes.draw do\n  resources :notes, only: :update\nend\n"
    path, source = "app/controllers/api/notes_controller.rb", "class Api::NotesController\n def update\n 1\n end\nend\n"
    change_map = linked({"config/routes.rb": routes, path: source}, {path: source.replace("1", "2")})
    assert [node.entry for node in change_map.nodes if node.entry] == []


def test_a_handler_of_several_routes_is_known_by_the_shortest(linked):
    source = "import flask\napp = flask.Flask('a')\n@app.get('/old/c/a')\n@app.get('/c')\ndef show():\n    1\n"
    change_map = linked({"app.py": source}, {"app.py": source.replace("1", "2")})
    assert [(node.entry, node.has_other_paths) for node in change_map.nodes if node.entry] == [("GET /c", True)]


def test_the_function_that_registers_a_closure_is_not_its_handler(linked):
    source = """package main
import "net/http"
func setup() {
    probe := func(w http.ResponseWriter, r *http.Request) {}
    http.HandleFunc("/liveness", probe)
    println(1)
}
"""
    change_map = linked({"main.go": source}, {"main.go": source.replace("(1)", "(2)")})
    assert [node.entry for node in change_map.nodes if node.name == "setup"] == [None]


def test_the_function_that_registers_a_lambda_is_not_its_handler(linked):
    source = "from flask import Flask\napp = Flask(1)\ndef setup():\n    app.add_url_rule('/a', view_func=lambda: 1)\n"
    change_map = linked({"app.py": source}, {"app.py": source + "    print(2)\n"})
    assert [node.entry for node in change_map.nodes if node.name == "setup"] == [None]


def test_a_call_with_an_unknown_base_gets_no_edge_if_two_routes_fit(linked):
    views = "".join(f"@app.get('{url}')\ndef view{n}(): pass\n" for n, url in enumerate(("/tags", "/api/tags")))
    server = {"app.py": f"from flask import Flask\napp = Flask(1)\n{views}"}
    assert steps(linked(server, {"a.js": "function f(base) { fetch(`${base}tags/`) }\n"}), "http") == set()


def test_a_request_is_not_new_if_its_old_url_was_only_not_understood(linked):
    before = SERVER | {"a.js": "function f(kind) { fetch(`/api/${kind}/latest`) }\n"}
    found = linked(before, {"a.js": "function f(kind) { fetch('/api/orders/latest') }\n"})
    assert steps(found, "http") == {("f", "latest", "unchanged")}


def go_entries(linked, source):
    """The entry points of a Go file, each of whose functions with `work(1)` changes."""
    source = f'package app\nimport "github.com/gorilla/mux"\n{source}'
    change_map = linked({"go.mod": "module app\n", "app.go": source}, {"app.go": source.replace("work(1)", "work(2)")})
    return {node.name: node.entry for node in change_map.nodes if node.entry}


@pytest.mark.parametrize(
    ("setup", "segment"),
    [
        ('func all(r *mux.Router) { add(r, "slack"); add(r, "gitea") }', "{gitea|slack}"),
        ('func all(r *mux.Router) { add(r, "slack"); add(r, "gitea"); add(r, "gitlab") }', "{…}"),
        ('func all(r *mux.Router) { add(r, "slack") }', "slack"),
        (
            'func pick() string { if on { return "a" }; return "b" }\nfunc all(r *mux.Router) { add(r, pick()) }',
            "{a|b}",
        ),
    ],
)
def test_a_segment_with_several_values_is_a_parameter_of_the_entry(linked, setup, segment):
    source = """
func add(r *mux.Router, name string) { r.HandleFunc("/oauth/"+name, login).Methods("GET") }
func login() { work(1) }
"""
    assert go_entries(linked, f"{source}{setup}\n") == {"login": f"GET /oauth/{segment}"}


def test_each_caller_of_a_registering_function_supplies_its_own_handler(linked):
    source = """
func add(r *mux.Router, path string, handler func()) { r.HandleFunc(path, handler).Methods("GET") }
func all(r *mux.Router) { add(r, "/posts", posts); add(r, "/tags", tags) }
func posts() { work(1) }
func tags() { work(1) }
"""
    assert go_entries(linked, source) == {"posts": "GET /posts", "tags": "GET /tags"}


def test_a_wrapper_and_its_other_arguments_are_not_handlers(linked):
    source = """
func routes(r *mux.Router) {
    me := r.PathPrefix("/me").Subrouter()
    me.HandleFunc("/posts", wrap(posts, isUser)).Methods("GET")
    me.HandleFunc("/tags", wrap(tags, isUser)).Methods("GET")
}
func wrap(next func(), check func()) func() { work(1); return next }
func isUser() { work(1) }
func posts() { work(1) }
func tags() { work(1) }
"""
    assert go_entries(linked, source) == {"posts": "GET /me/posts", "tags": "GET /me/tags"}


def test_a_route_of_a_framework_whose_mounts_are_not_read_may_have_a_prefix(linked):
    source = "def show():\n    1\nroutes = [Mount('/api', routes=[Route('/orders', show)])]\n"
    (node,) = [node for node in linked({"app.py": source}, {"app.py": source.replace("1", "2")}).nodes if node.entry]
    assert (node.entry, node.has_unknown_prefix) == ("route /orders", True)


def test_a_function_that_a_factory_only_calls_at_once_is_no_handler(linked):
    source = """
func routes(r *mux.Router) {
    r.HandleFunc("/page", serve("a.html", convert)).Methods("GET")
    r.HandleFunc("/posts", guard("admin", posts)).Methods("GET")
}
func serve(name string, edit func(string)) func() { text := edit(name); return func() { work(1); send(text) } }
func guard(role string, next func()) func() { return func() { next() } }
func convert(text string) { work(1) }
func posts() { work(1) }
"""
    assert go_entries(linked, source) == {"serve": "GET /page", "posts": "GET /posts"}


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("urls.py", "def other(): return 1\ndef make(f):\n    f()\nurlpatterns = [path('a/', make(other))]\n"),
        ("urls.py", "def other(): return 1\nurlpatterns = [path('a/', FormView.as_view(form_class=other))]\n"),
        ("app.js", "function other() { return 1 }\nfunction make(f) { f() }\napp.get('/a', make(other))\n"),
        ("app.js", "function one() { return 1 }\nfunction other() { return 1 }\napp.get('/a', either(one, other))\n"),
    ],
)
def test_an_argument_that_is_not_evidently_wrapped_is_no_handler(linked, path, source):
    nodes = linked({path: source}, {path: source.replace("1", "2")}).nodes
    assert [node.entry for node in nodes if node.name == "other"] == [None]
