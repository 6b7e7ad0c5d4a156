"""Environment variables that are newly read, or no longer read."""

READS = {
    "a.py": """
import os
KEY = "PY_CONSTANT"
a = os.environ["PY_INDEX"], os.getenv(KEY), env.bool("PY_LIBRARY"), get_env_int("PY_HELPER", 1)
b = f"{os.environ.get('PY_IN_STRING')}" if "PY_TESTED" in os.environ else None
os.environ["WRITTEN"] = "1"  # os.getenv("IN_A_COMMENT")
help = "call os.getenv('IN_A_STRING')"
NOT_A_VARIABLE = "SOME_VALUE"
role = socket.environ.get("OF_A_REQUEST") or environ["HTTP_REMOTE_ROLE"]
""",
    "settings.py": """
class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="py_")
    field: int = 1
    other: str = Field(validation_alias="PY_ALIAS")
""",
    "a.ts": """
const { TS_TAKEN, TS_RENAMED: renamed, TS_DEFAULT = "1" } = process.env;
const a = `${process.env.TS_MEMBER}` + import.meta.env["TS_INDEX"] + Deno.env.get("TS_DENO");
process.env.WRITTEN = "1";
const schema = { port: { env: "TS_CONVICT" } }, stage = { env: "PRODUCTION" };
const PROXY_ENV_VARS = ["TS_LISTED"], proxies = PROXY_ENV_VARS.map((name) => process.env[name]);
""",
    "env.ts": "const env = z.object({ TS_SCHEMA: z.string() }).parse(process.env);",
    "a.go": """
package a
type Config struct { Port int `env:"GO_TAG"` }
func f() { os.Getenv("GO_CALL"); os.Setenv("WRITTEN", "1") }
func g() { for _, line := range os.Environ() { switch key { case "GO_CASE": } } }
""",
    "b.go": 'package a\ntype B struct { Port int `env:"TAG"` }\nvar _ = env.Parse(&b, env.Options{Prefix: "GO_OWN_"})',
    "b.ts": 'const a = this.configService\n  .get<string>("TS_NEST")',
    "A.java": 'class A { @Value("${JAVA_VALUE:1}") int a; String b = System.getenv("JAVA_CALL"); }',
    "application.properties": "url=${SPRING_URL:x}/${other.property}\n# ${IN_A_COMMENT}",
    "a.rs": 'fn f() { std::env::var("RUST_CALL"); env::set_var("WRITTEN", "1"); }',
    "a.rb": 'a = ENV["RUBY_INDEX"] || ENV.fetch("RUBY_FETCH")',
    "config/database.yml": 'url: <%= ENV["RUBY_ERB"] %>',
    "A.cs": 'class A { string a = Environment.GetEnvironmentVariable("CS_CALL"); }',
    "B.cs": 'class B { void M() { project.WithEnvironment("WRITTEN", "1"); } }',
    "a.kt": 'val a = System.getenv("KOTLIN_CALL")',
    "a.php": '<?php $a = getenv("PHP_CALL");',
    "a.swift": 'let a = ProcessInfo.processInfo.environment["SWIFT_INDEX"]',
    "a.c": 'void f(void) { getenv("C_CALL"); }',
    "a.vue": "<p>Hello</p>\n<script setup>\nconst a = import.meta.env.VUE_MEMBER\n</script>",
    "tests/test_a.py": 'os.getenv("IN_A_TEST")',
}
NAMES = """
PY_CONSTANT PY_INDEX PY_LIBRARY PY_HELPER PY_IN_STRING PY_TESTED PY_FIELD PY_ALIAS TS_TAKEN TS_RENAMED TS_DEFAULT
TS_MEMBER TS_INDEX TS_DENO TS_SCHEMA TS_CONVICT TS_LISTED TS_NEST GO_OWN_TAG
GO_TAG GO_CALL GO_CASE JAVA_VALUE JAVA_CALL SPRING_URL RUST_CALL RUBY_INDEX RUBY_FETCH
RUBY_ERB CS_CALL KOTLIN_CALL PHP_CALL SWIFT_INDEX C_CALL VUE_MEMBER
"""


def test_reads_are_found_in_every_language(contracts):
    found = contracts({"README": ""}, READS)

    assert sorted(each.name for each in found if each.kind == "setting") == sorted(NAMES.split())


def test_a_renamed_variable_is_one_added_and_one_removed(contracts):
    found = contracts({"a.py": 'os.getenv("OLD")'}, {"a.py": 'import os\nos.getenv("NEW")'})

    assert [(each.change, each.name, each.line) for each in found] == [("added", "NEW", 2), ("removed", "OLD", 1)]


def test_a_variable_that_another_file_reads_neither_comes_nor_goes(contracts):
    before = {
        "a.py": 'os.getenv("PORT")',
        "web.js": "listen(process.env.PORT)",
        "settings.py": "class Settings(BaseSettings):\n    host: str",
    }

    assert contracts(before, {"a.py": 'os.getenv("HOST")'}) == []


def test_a_files_own_helper_reads_the_name_that_it_is_given(contracts):
    helper = "def number(key, default):\n    return int(os.getenv(key, default))\n"

    found = contracts({"a.py": helper}, {"a.py": helper + 'number("TIMEOUT", 9)\nlog("NOT_A_VARIABLE")'})

    assert [each.name for each in found] == ["TIMEOUT"]


def test_a_settings_class_may_have_its_base_in_another_file(contracts):
    base = 'class CommonSettings(BaseSettings):\n    model_config = SettingsConfigDict(env_prefix="SHOP_")\n'
    before = {"base.py": base, "a.py": 'os.getenv("SHOP_HOST")'}

    found = contracts(before, {"a.py": "class Live(CommonSettings):\n    host: str\n    port: int\n"})

    assert [(each.change, each.name) for each in found] == [("added", "SHOP_PORT")]


def test_rusts_imported_var_reads_a_name_in_lower_case(contracts):
    source = "use std::{env::var, fs};\nfn main() { %s }\n"
    [setting] = contracts({"main.rs": source % ""}, {"main.rs": source % 'var("db_url");'})
    assert (setting.kind, setting.name) == ("setting", "db_url")


def test_a_removed_read_notes_whether_any_file_still_names_the_variable(contracts):
    before = {"a.rb": 'ENV["WORKERS"]\nENV["THREADS"]\n', "notes.txt": "Set WORKERS and MAX_THREADS.\n"}

    found = contracts(before, {"a.rb": "start\n"})

    assert {each.name: each.is_still_named for each in found} == {"WORKERS": True, "THREADS": False}
