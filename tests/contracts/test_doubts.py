"""Code that one commit has in a form which is not understood is not examined. It never comes, goes or moves."""

from typing import NamedTuple

import pytest

from reviewd.contracts import find_contracts
from reviewd.records.contract import ContractNote


class Rewrite(NamedTuple):
    """A change that replaces one text in one file, and alters no contract."""

    files: dict[str, str]
    path: str
    old: str
    new: str

    def after(self):
        assert self.old in self.files[self.path]
        return {**self.files, self.path: self.files[self.path].replace(self.old, self.new)}


FASTAPI = {
    "main.py": 'import items\napp = FastAPI()\napp.include_router(items.router, prefix="/api")\n',
    "items.py": 'router = APIRouter()\n@router.api_route("/items", methods=["GET"])\ndef items(): ...\n',
}
EXPRESS = {
    "app.js": 'const app = express();\nconst items = require("./items");\napp.use("/api", items);\n',
    "items.js": 'const router = express.Router();\nrouter.get("/items", (req, res) => {});\nmodule.exports = router;\n',
}
GIN = {
    "go.mod": "module shop\n",
    "main.go": 'package main\nfunc main() {\nr := gin.New()\napi := r.Group("/api")\nroutes(api)\n}\nfunc list() {}\n'
    'func routes(g *gin.RouterGroup) {\ng.GET("/items", list)\n}\n',
}
DJANGO = {
    "urls.py": 'urlpatterns = [path("api/", include("shop.urls"))]\n',
    "shop/__init__.py": "",
    "shop/urls.py": "from shop.views import Items\nrouter = DefaultRouter()\n"
    'router.register("items", Items)\nurlpatterns = router.urls\n',
    "shop/views.py": "from rest_framework import viewsets\nimport library\nclass Items(viewsets.ModelViewSet): ...\n",
}
RAILS = {"config/routes.rb": 'routes.draw do\nscope "api" do\nget "items", to: "items#index"\nend\nend\n'}
RAILS["app/controllers/items_controller.rb"] = "class ItemsController\ndef index\nend\nend\n"
ASPNET = {"A.cs": '[Route("api")]\nclass AController {\n[HttpGet("items")]\npublic void Items() {}\n}\n'}
ACTIX = {
    "Cargo.toml": '[package]\nname = "shop"\n',
    "src/main.rs": '#[get("/items")]\nfn items() {}\n'
    'fn main() {\nApp::new().service(scope("/api").service(items));\n}\n',
}
SETTINGS = {"config.py": 'import os\nhost = os.getenv("SHOP_HOST")\n'}
LISTED_SETTINGS = {**SETTINGS, "names.py": 'NAMES = ["SHOP_HOST"]\n', "load.py": "v = [os.environ[n] for n in NAMES]\n"}
MODEL = {
    "shop/models.py": "from django.db import models\nclass Order(models.Model):\n    total = models.IntegerField()\n"
    '    created = models.DateField(db_column="made")\n    class Meta:\n        db_table = "orders"\n'
}
ALCHEMY = {
    "models.py": 'class Order(Base):\n    __tablename__ = "orders"\n    made = Column(Date)\n    id = Column(Integer)\n'
}
JPA = {"Order.java": '@Entity\n@Table(name = "orders")\nclass Order { int id; }\n'}
GORM = {"a.go": "package a\ntype Order struct { ID int }\nfunc f() { db.AutoMigrate(&Order{}) }\n"}

MOUNT = 'app.include_router(items.router, prefix="/api")'
READ = 'host = os.getenv("SHOP_HOST")'
REWRITES = {
    "a library mounts a router": Rewrite(FASTAPI, "main.py", MOUNT, 'library.mount_all(app, "/api")'),
    "a loop over a computed list": Rewrite(FASTAPI, "main.py", MOUNT, "for r in found():\n    app.include_router(r)"),
    "a computed prefix": Rewrite(FASTAPI, "main.py", '"/api"', "prefix()"),
    "a prefix among unknown keywords": Rewrite(FASTAPI, "main.py", 'prefix="/api"', "**options"),
    "a computed path": Rewrite(FASTAPI, "items.py", '"/items"', "path_of(Item)"),
    "computed methods": Rewrite(FASTAPI, "items.py", '["GET"]', "methods()"),
    "an unknown decorator": Rewrite(FASTAPI, "items.py", "router.api_route(", "endpoint(router, "),
    "a wrapper around use": Rewrite(EXPRESS, "app.js", 'app.use("/api", items)', 'mount(app, "/api", items)'),
    "a wrapper around a verb": Rewrite(EXPRESS, "items.js", "router.get(", 'add(router, "get", '),
    "a prefix from a library": Rewrite(EXPRESS, "app.js", '"/api"', "config.API"),
    "a group that is passed unseen": Rewrite(GIN, "main.go", "routes(api)", "library.Run(api, routes)"),
    "a table of routes": Rewrite(GIN, "main.go", 'g.GET("/items", list)', 'add(g, []Row{{"GET", "/items", list}})'),
    "a computed include": Rewrite(DJANGO, "urls.py", '"shop.urls"', 'module_of("shop")'),
    "a view set from a library": Rewrite(DJANGO, "shop/views.py", "viewsets.ModelViewSet", "library.Crud"),
    "a library's URLs in place of a view": Rewrite(
        {"urls.py": 'urlpatterns = [path("help/", show)]\n'}, "urls.py", "show", 'include("library.urls")'
    ),
    "a computed scope": Rewrite(RAILS, "config/routes.rb", '"api"', "Settings.prefix"),
    "a template from a library": Rewrite(ASPNET, "A.cs", '"api"', "Library.Prefix"),
    "services from a macro": Rewrite(ACTIX, "src/main.rs", "service(items)", "service(all!())"),
    "names in a list": Rewrite(SETTINGS, "config.py", READ, 'values = {n: os.getenv(n) for n in ["SHOP_HOST"]}'),
    "names in another file": Rewrite(LISTED_SETTINGS, "config.py", READ, ""),
    "a name with a prefix": Rewrite(SETTINGS, "config.py", READ, 'host = os.getenv(f"SHOP_{key.upper()}")'),
    "a library's helper": Rewrite(SETTINGS, "config.py", "os.getenv", "library.setting"),
    "a computed table name": Rewrite(MODEL, "shop/models.py", '"orders"', 'table("orders")'),
    "a computed column name": Rewrite(MODEL, "shop/models.py", '"made"', "MADE"),
    "a field from a function": Rewrite(MODEL, "shop/models.py", "models.IntegerField()", "money()"),
    "a computed __tablename__": Rewrite(ALCHEMY, "models.py", '"orders"', "PREFIX + NAME"),
    "columns from a library's mixin": Rewrite(
        ALCHEMY,
        "models.py",
        '):\n    __tablename__ = "orders"\n    made = Column(Date)',
        ', Dated):\n    __tablename__ = "orders"',
    ),
    "a constant as an entity's table": Rewrite(JPA, "Order.java", '"orders"', "Tables.ORDERS"),
    "models from a list": Rewrite(GORM, "a.go", "&Order{}", "all()..."),
    "gems in a loop": Rewrite(
        {"Gemfile": 'gem "rack"\n'}, "Gemfile", 'gem "rack"', "%w[rack].each { |name| gem name }"
    ),
    "requirements from a function": Rewrite(
        {"setup.py": 'setup(install_requires=["flask"])\n'}, "setup.py", '["flask"]', 'pinned("flask")'
    ),
    "a version from elsewhere": Rewrite({"build.gradle": 'implementation "a:b:1.0"\n'}, "build.gradle", "1.0", "$v"),
}


@pytest.fixture
def outcome(contract_index):
    """The contracts of a change, without the public API, and whether something was not examined."""

    def found(before, after):
        index = contract_index(before, after)
        contracts = {f"{each.change} {each.name}" for each in find_contracts(index) if each.kind != "api"}
        assert all(each.path for each in index.not_examined), "an extractor failed"
        return contracts, bool(index.not_examined)

    return found


@pytest.mark.parametrize("rewrite", REWRITES.values(), ids=REWRITES)
def test_what_stops_being_understood_is_not_removed(outcome, rewrite):
    assert outcome(rewrite.files, rewrite.after()) == (set(), True)


@pytest.mark.parametrize("rewrite", REWRITES.values(), ids=REWRITES)
def test_what_starts_being_understood_is_not_added(outcome, rewrite):
    assert outcome(rewrite.after(), rewrite.files) == (set(), True)


def test_a_table_that_new_code_may_create_is_not_removed(outcome):
    before = {"db.py": 'db.execute("CREATE TABLE orders (id int)")\n'}
    assert outcome(before, {"db.py": 'create("orders", id=int)\n'}) == (set(), True)


def test_an_entity_whose_last_own_property_goes_keeps_its_table(outcome):
    context = "class Db : DbContext { public DbSet<User> Users { get; set; } }"
    before = {"ShopContext.cs": context, "User.cs": "class User : IdentityUser { public bool Admin { get; set; } }"}
    after = {"User.cs": "class User : IdentityUser { }\nclass Login { public string Name { get; set; } }"}
    assert outcome(before, after) == (set(), True)


def test_dropping_a_prefix_under_one_application_moves_its_routes(outcome):
    after = Rewrite(EXPRESS, "app.js", '"/api", ', "").after()
    assert outcome(EXPRESS, after) == ({"removed GET /api/items", "added GET /items"}, False)


def test_a_route_that_goes_is_removed_even_if_its_neighbours_are_in_doubt(outcome):
    before = {**FASTAPI, "items.py": FASTAPI["items.py"] + '@router.get("/old")\ndef old(): ...\n'}
    assert outcome(before, REWRITES["a library mounts a router"].after()) == ({"removed GET /api/old"}, True)


def test_a_variable_whose_name_is_gone_is_removed_beside_a_computed_read(outcome):
    before = {"config.py": SETTINGS["config.py"] + 'os.getenv("SHOP_PORT")\n'}
    assert outcome(before, REWRITES["names in a list"].after()) == ({"removed SHOP_PORT"}, True)


def test_a_minified_bundle_is_not_examined(outcome):
    assert outcome({}, {"static/bundle.js": 'app.get("/a",function(){});' * 50}) == (set(), True)


def test_rusts_inline_tests_neither_register_a_route_nor_put_one_in_doubt(outcome):
    server = """use axum::Router;
fn app() -> Router { Router::new().route("/delete", VERB(delete)) }
async fn delete() {}
#[cfg(test)]
mod tests {
    fn stub() -> Router { Router::new().route("/stub", VERB(delete)) }


    async fn deletes() { client.VERB("/delete").send().await; }
}
"""
    before, after = ({"src/main.rs": server.replace("VERB", verb)} for verb in ("get", "post"))
    assert outcome(before, after) == ({"removed GET /delete", "added POST /delete"}, False)


def test_a_new_route_with_a_computed_path_is_not_examined(outcome):
    server = """package main
import "net/http"
func hash() (string, error) { if failed { return "", err }; return digest(), nil }
func main() { version, _ := hash(); http.HandleFunc("GET /static/"+version+"/app.css", serve) }
"""
    assert outcome({}, {"main.go": server}) == (set(), True)


def test_a_route_that_replaces_a_librarys_include_may_have_been_served(contract_index):
    urls = "from shop import views\nurlpatterns = [\n%s]\n"
    own = 'path("accounts/login/", views.login),\npath("about/", views.about),\n'
    included = 'path("accounts/", include("django.contrib.auth.urls")),\n'
    index = contract_index({"urls.py": urls % included}, {"urls.py": urls % own})
    assert [contract.name for contract in find_contracts(index)] == ["ANY /about/"]
    assert [each.path for each in index.not_examined] == ["urls.py"]


@pytest.mark.parametrize("mounted", ['include("allauth.urls")', "admin.site.urls"])
def test_a_new_mount_of_a_librarys_routes_is_listed_as_not_examined(contract_index, mounted):
    index = contract_index({"urls.py": "urlpatterns = []\n"}, {"urls.py": f'urlpatterns = [path("a/", {mounted})]\n'})
    find_contracts(index)
    assert [(entry.path, "library's routes" in entry.reason) for entry in index.not_examined] == [("urls.py", True)]


ROUTER = 'const express = require("express");\nconst router = express.Router();\nrouter.post("/", NAME);\n'


def test_a_route_without_a_known_mount_may_live_on_in_another_file(outcome):
    def router(name):
        return f"function {name}() {{}}\n{ROUTER.replace('NAME', name)}module.exports = router;\n"

    before = {"app.js": "const app = express();\n", "old.js": router("add")}
    mount = 'app.use("/domains", require("./domains"));\n'
    after = {"app.js": before["app.js"] + mount, "old.js": "\n", "domains.js": router("create")}
    assert outcome(before, after) == (set(), True)


def test_an_express_router_without_a_mount_has_an_unknown_prefix(contracts):
    [route] = contracts({}, {"items.js": ROUTER.replace("NAME", "add")})
    assert route.note is ContractNote.UNKNOWN_PREFIX
