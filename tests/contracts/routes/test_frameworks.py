import pytest


@pytest.fixture
def changes(contracts):
    def found(before, after):
        return {f"{each.change} {each.name}" for each in contracts(before, after) if each.kind == "route"}

    return found


FLASK = {
    "shop/__init__.py": """
def create_app():
    app = Flask(__name__)
    from shop.orders import bp
    app.register_blueprint(bp, url_prefix="/v2")
    api = Api(app, prefix="/rest")
    api.add_resource(Cart, "/carts/<int:id>")

class Cart(Resource):
    def get(self, id): ...
    def delete(self, id): ...
""",
    "shop/orders/__init__.py": 'bp = Blueprint("orders", __name__, url_prefix="/replaced")\n',
    "shop/orders/views.py": """
from . import bp
@bp.route("/orders/<int:id>", methods=["GET", "POST"])
def order(id): ...
@mock.patch("shop.clock")
def other(): ...
def register(prefix):
    @bp.get(f"{prefix}/log")
    def log(): ...
register("/a")
register(prefix="/b")
""",
}
FASTAPI = {
    "app/config.py": 'class Settings(BaseSettings):\n    API: str = "/api/v1"\nsettings = Settings()\n',
    "app/main.py": """
from app import items
from app.config import settings
app = FastAPI()
app.include_router(items.router, prefix=settings.API)
""",
    "app/items.py": 'router = APIRouter(prefix="/items")\n@router.get("/{id:int}")\ndef read(id): ...\n',
}
DJANGO = {
    "site/urls.py": """
from shop.api import router
urlpatterns = [path("shop/", include("shop.urls")), path("api/", include(router.urls))]
""",
    "shop/urls.py": r"""
urlpatterns = [path("<int:pk>/", include([path("pay/", views.pay)]))]
urlpatterns += [re_path(r"^year/(?P<year>[0-9]{4})\.csv$", views.year)]
""",
    "shop/api.py": """
from shop.views import Orders
router = DefaultRouter()
router.register("orders", Orders)
""",
    "shop/views.py": """
from rest_framework import mixins, viewsets
class Base(mixins.ListModelMixin, viewsets.GenericViewSet):
    lookup_field = "code"
class Orders(Base):
    def destroy(self): ...
    @action(detail=True, methods=["post"])
    def refund(self): ...
""",
}
EXPRESS = {
    "app.js": """
const app = require("express")();
app.use("/api", auth, require("./routes"));
app.get("env");
axios.get("/elsewhere", options);
""",
    "routes/index.js": """
const router = express.Router();
router.get("/", (req, res) => {});
router.route("/orders/:id").get(show).delete(remove);
module.exports = router;
""",
}
HONO = {
    "factory.ts": "export function createRouter() { return new Hono() }\n",
    "books.ts": 'import { createRouter } from "./factory"\nexport const books = createRouter().get("/:id", (c) => 1)\n',
    "pens.ts": 'import { createRouter } from "./factory"\nexport default createRouter().post("/", (c) => 1)\n',
    "app.ts": """
import { books } from "./books"
import pens from "./pens"
const app = new Hono().basePath("/api")
app.route("/books", books).route("/pens", pens)
""",
}
NEST = {
    "main.ts": 'app.setGlobalPrefix("api");\napp.enableVersioning({ defaultVersion: "1" });\n',
    "cats.ts": """
@Controller("cats")
export class Cats {
  @Get(":id") one() {}
  @Version("2") @Post() add() {}
}
""",
}
NEXT = {
    "src/app/(shop)/api/orders/[id]/route.ts": "export async function GET() {}\nexport const DELETE = guard(remove)\n",
    "src/app/_private/route.ts": "export function GET() {}\n",
    "pages/api/auth/[...rest].ts": "export default function handler() {}\n",
}
GO = {
    "go.mod": "module shop\n",
    "main.go": """package main
import ("net/http"; "shop/orders"; "github.com/gin-gonic/gin")
const prefix = "/api"
func main() {
    v1 := gin.Default().Group(prefix + "/v1")
    orders.New().Register(v1.Group("/orders"))
    inner := http.NewServeMux()
    inner.HandleFunc("GET /files/{name...}", files)
    http.Handle("/static/", http.StripPrefix("/static", inner))
    http.Post("/elsewhere", "text/plain", body)
}
""",
    "orders/type.go": "package orders\ntype Handler struct{}\nfunc New() *Handler { return &Handler{} }\n",
    "orders/routes.go": 'package orders\nfunc (h *Handler) Register(g *gin.RouterGroup) { g.GET("/:id", h.Show) }\n',
    "chi/chi.go": """package chi
import "github.com/go-chi/chi/v5"
func Routes(r chi.Router) {
    r.Route("/a", func(r chi.Router) { r.With(auth).Get("/", list); r.Mount("/b", sub()) })
}
func sub() http.Handler { r := chi.NewRouter(); r.Delete("/{id}", remove); return r }
""",
    "gorilla/mux.go": """package gorilla
func Routes(r *mux.Router) { r.PathPrefix("/g").Subrouter().HandleFunc("/x", x).Methods(http.MethodPut, "POST") }
""",
}
SPRING = {
    "src/Paths.java": 'class Paths { static final String API = "/api"; }\n',
    "src/Crud.java": 'abstract class Crud { @DeleteMapping("/{id}") void remove() {} }\n',
    "src/Pets.java": """
@RestController @RequestMapping(Paths.API + "/pets")
class Pets extends Crud {
  @GetMapping void list() {}
  @RequestMapping(path = "${pets.find:/find}", method = RequestMethod.POST) void find() {}
}
""",
    "src/Remote.java": '@FeignClient("x") interface Remote { @GetMapping("/elsewhere") void get(); }\n',
}
RAILS = {
    "config/routes.rb": """
Rails.application.routes.draw do
  root "home#index"
  namespace :admin do
    resources :stories, only: [:show], shallow: true do
      post :hide, on: :member
      resources :notes, only: %i[index destroy]
    end
    draw :more
  end
  resource :profile, only: :update
  get "/top(/:page)" => "home#top"
end
""",
    "config/routes/more.rb": 'match "ping", to: "a#b", via: :all\n',
}
ASPNET = {
    "Base.cs": '[Route("api/[controller]")] public abstract class Base : ControllerBase {}\n',
    "Orders.cs": """
public class OrdersController : Base {
  [HttpGet("{id:int}")] public IActionResult Get(int id) => Ok();
  [HttpPost] public IActionResult Add() => Ok();
  [HttpGet("/health")] public IActionResult Health() => Ok();
}
public class HomeController : Controller { public IActionResult About() => View(); }
""",
    "Program.cs": 'var app = builder.Build();\napp.MapGroup("/v1").WithTags("x").MapTodos();\n',
    "Todos.cs": """
static class Todos { public static void MapTodos(this RouteGroupBuilder g) { g.MapPut("/todos/{id}", () => 1); } }
""",
}
RUST = {
    "Cargo.toml": '[package]\nname = "shop"\n',
    "src/main.rs": """
mod users;
fn main() {
    let app = Router::new().nest("/api", users::router());
    App::new().service(web::scope("/v1").service(ping).configure(users::config));
}
#[get("/ping")]
async fn ping() {}
""",
    "src/users.rs": """
pub fn router() -> Router { Router::new().route("/users/:id", get(show).delete(remove)) }
pub fn config(cfg: &mut ServiceConfig) { cfg.service(web::resource("/me").route(web::put().to(save))); }
""",
}

APPLICATIONS = {
    "flask": (
        FLASK,
        "GET /v2/orders/{id}, POST /v2/orders/{id}, GET /v2/a/log, GET /v2/b/log, "
        "GET /rest/carts/{id}, DELETE /rest/carts/{id}",
    ),
    "fastapi": (FASTAPI, "GET /api/v1/items/{id}"),
    "django": (
        DJANGO,
        "ANY /shop/{pk}/pay/, ANY /shop/year/{year}.csv, "
        "GET /api/orders/, DELETE /api/orders/{code}/, POST /api/orders/{code}/refund/",
    ),
    "express": (EXPRESS, "GET /api, GET /api/orders/{id}, DELETE /api/orders/{id}"),
    "hono": (HONO, "GET /api/books/{id}, POST /api/pens"),
    "nest": (NEST, "GET /api/v1/cats/{id}, POST /api/v2/cats"),
    "next": (NEXT, "GET /api/orders/{id}, DELETE /api/orders/{id}, ANY /api/auth/{rest}"),
    "go": (GO, "GET /api/v1/orders/{id}, GET /static/files/{name}, GET /a, DELETE /a/b/{id}, PUT /g/x, POST /g/x"),
    "spring": (SPRING, "GET /api/pets, POST /api/pets/find, DELETE /api/pets/{id}"),
    "rails": (
        RAILS,
        "GET /, GET /admin/stories/{id}, POST /admin/stories/{id}/hide, GET /admin/stories/{story_id}/notes, "
        "DELETE /admin/notes/{id}, ANY /admin/ping, PATCH /profile, PUT /profile, GET /top, GET /top/{page}",
    ),
    "asp.net": (ASPNET, "GET /api/Orders/{id}, POST /api/Orders, GET /health, ANY /Home/About, PUT /v1/todos/{id}"),
    "rust": (RUST, "GET /api/users/{id}, DELETE /api/users/{id}, GET /v1/ping, PUT /v1/me"),
}


@pytest.mark.parametrize(("files", "expected"), APPLICATIONS.values(), ids=APPLICATIONS)
def test_routes_have_their_whole_path(changes, files, expected):
    assert changes({}, files) == {f"added {route}" for route in expected.split(", ")}


@pytest.mark.parametrize(
    "loop",
    [
        "table.forEach((entry) => app.use(entry.path, entry.router))",
        "table.forEach(({ path, router }) => app.use(path, router))",
        "for (const { path, router } of table) app.use(path, router)",
        'for (const [path, router] of new Map([["/api", require("./routes")]])) app.use(path, router)',
    ],
)
def test_mounting_from_a_table_changes_nothing(changes, loop):
    table = 'const table = [{ path: "/api", router: require("./routes") }, { path: "/other", router: other }];'
    assert changes(EXPRESS, {"app.js": f"const app = express();\n{table}\n{loop}\n"}) == set()


@pytest.mark.parametrize(
    "lookup",
    ['config.getOrThrow("app.http.prefix", { infer: true })', 'config.get<string>("API_PREFIX", "api")'],
)
def test_nests_global_prefix_comes_from_its_configuration(changes, lookup):
    files = NEST | {
        "main.ts": NEST["main.ts"].replace('"api"', lookup),
        "app.config.ts": 'export default registerAs<App>("app", () => ({ http: { prefix: process.env.P || "api" } }))',
    }

    assert changes({}, files) == {"added GET /api/v1/cats/{id}", "added POST /api/v2/cats"}


def test_the_names_of_a_loop_come_from_one_row(changes):
    rows = '[(settings.API, items.router), ("/other", other)]'
    loop = f"for prefix, router in {rows}:\n    app.include_router(router, prefix=prefix)"
    before = FASTAPI["app/main.py"]
    assert changes(FASTAPI, {"app/main.py": before[: before.index("app.include")] + loop}) == set()


def test_moving_a_prefix_or_renaming_a_parameter_changes_nothing(changes):
    after = {
        "app/main.py": FASTAPI["app/main.py"].replace("settings.API", 'settings.API + "/items"'),
        "app/items.py": 'router = APIRouter()\n@router.get("/{item_id}")\ndef read(item_id): ...\n',
    }
    assert changes(FASTAPI, after) == set()


def test_a_new_default_of_a_setting_moves_the_routes_below_it(changes):
    after = {"app/config.py": FASTAPI["app/config.py"].replace("v1", "v2")}
    assert changes(FASTAPI, after) == {"removed GET /api/v1/items/{id}", "added GET /api/v2/items/{id}"}


def test_a_mixin_adds_a_route_without_an_edit_to_any_url(changes):
    after = {"shop/views.py": DJANGO["shop/views.py"].replace("Orders(Base", "Orders(mixins.CreateModelMixin, Base")}
    assert changes(DJANGO, after) == {"added POST /api/orders/"}


def test_a_prefix_that_is_decided_at_run_time_is_noted(contracts):
    (route,) = contracts({}, {"page.py": '@manager.route("/list")\ndef listing(): ...\n'})
    assert (route.name, route.note, route.node) == ("GET /list", "prefix not known", "page.py::listing")


def test_routers_and_names_that_go_in_a_circle_end(changes):
    files = {
        "a.py": "from b import other, P\none = APIRouter(prefix=P)\none.include_router(other)\n"
        '@one.get("/x")\ndef x(): ...',
        "b.py": "from a import one, P\nother = APIRouter()\nother.include_router(one)\n",
    }
    assert changes({}, files) == {"added GET /x"}


GROUP = 'package orders\nfunc Register(group *gin.RouterGroup) { group.GET("/list", list) }\n'


def test_go_packages_are_followed_without_a_go_mod(changes):
    main = 'package main\nimport "shop/orders"\nfunc main() { v1 := gin.New().Group("/v1"); orders.Register(v1) }'
    assert changes({}, {"main.go": main, "orders/a.go": GROUP}) == {"added GET /v1/list"}


def test_a_group_that_no_known_call_supplies_has_an_unknown_prefix(contracts):
    (route,) = (each for each in contracts({}, {"a.go": GROUP}) if each.kind == "route")
    assert (route.name, route.note) == ("GET /list", "prefix not known")


def test_a_prefix_is_found_through_a_declared_result(changes):
    config = FASTAPI["app/config.py"].replace("settings = Settings()", "def load() -> Settings: ...\nsettings = load()")
    assert changes(FASTAPI, {"app/config.py": config}) == set()


def test_django_imports_from_the_folder_of_its_manage_script(changes):
    files = {f"server/{path}": "" for path in ("__init__.py", "manage.py", "site/__init__.py", "shop/__init__.py")}
    files["server/site/urls.py"] = 'urlpatterns = [path("v1/", include("shop.urls"))]'
    files["server/shop/urls.py"] = 'urlpatterns = [path("orders", orders)]'

    assert changes({}, files) == {"added ANY /v1/orders"}


def test_an_annotation_that_is_named_after_a_mapping_counts_as_one(changes):
    controller = '@RestController class A { @AnonymousDeleteMapping("/logout") void logout() {} }'

    assert changes({}, {"A.java": controller}) == {"added DELETE /logout"}


def test_a_route_that_starts_to_take_any_method_is_not_removed(changes):
    before, after = ({"app.js": f'const app = express();\napp.{verb}("/me", me);'} for verb in ("get", "all"))

    assert changes(before, after) == {"added ANY /me"}


def test_routegroup_mounts_a_function_under_a_prefix(changes):
    server = """package main
func routes(router *routegroup.Bundle) {
    router.Mount("/download").Route(func(r *routegroup.Bundle) { r.HandleFunc("GET /spam", spam) })
}
"""
    assert changes({}, {"main.go": server}) == {"added GET /download/spam"}


def test_aspnets_map_takes_any_method(changes):
    assert changes({}, {"Program.cs": 'app.Map("/error", () => Results.Problem());'}) == {"added ANY /error"}


def test_aspnets_tokens_are_slugs_in_a_project_that_registers_such_a_transformer(changes):
    controller = """
[Route("[controller]/[action]")]
public class %sController : Controller {
    [HttpGet] public IActionResult SignIn() { return View(); }
}
"""
    before = {
        "Web/Web.csproj": "<Project/>",
        "Api/Api.csproj": "<Project/>",
        "Web/Setup/Mvc.cs": "options.Conventions.Add(new RouteTokenTransformerConvention(new SlugifyTransformer()));",
    }
    after = {"Web/MyAccount.cs": controller % "MyAccount", "Api/ApiKeys.cs": controller % "ApiKeys"}
    assert changes(before, after) == {"added GET /my-account/sign-in", "added GET /ApiKeys/SignIn"}
