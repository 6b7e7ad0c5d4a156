"""The outlined languages, and the scripts of Vue and Svelte files."""

import pytest

from reviewd.changemap import map_change

# In each: `web` uses `shop`. `checkout` calls `total` in its own type, a function of `shop`, and one on a variable.
PROJECTS = {
    "csharp": {
        "shop/Till.cs": "namespace Acme.Shop\n{\n  public class Till {\n    public static void Ring() { }\n  }\n}\n",
        "web/Cart.cs": """
            using System;
            using Acme.Shop;
            namespace Acme.Web;
            public class Cart {
                int Total() { return 1; }
                void Checkout(Till till, Action Stray) {
                    Total(); Till.Ring(); till.Other(); Stray();
                }
                void Stray() { }
            }
        """,
    },
    "kotlin": {
        "shop/Till.kt": "package acme.shop\n\nobject Till {\n    fun ring() {\n    }\n}\n",
        "web/Cart.kt": """
            package acme.web
            import acme.shop.Till
            class Cart {
                fun total() = 1
                fun checkout(till: Any, stray: () -> Unit) {
                    total()
                    Till.ring()
                    till.ring()
                    stray()
                }
                fun stray() = 2
            }
        """,
    },
    "php": {
        "shop/Till.php": "<?php\nnamespace Acme\\Shop;\nclass Till {\n  static function ring() { }\n}\n",
        "web/Cart.php": """
            <?php
            namespace Acme\\Web;
            use Acme\\Shop\\{Till as Register};
            class Cart {
                function total() { return 1; }
                function checkout($till) {
                    $this->total(); Register::ring(); $till->stray(); stray();
                }
                function stray() { }
            }
        """,
    },
    "ruby": {
        "app/shop/till.rb": "class Till\n  def self.ring\n  end\n  def open\n  end\nend\n",
        "app/web/cart.rb": """
            class Cart
              def total
                1
              end
              def checkout(till, stray)
                total
                Till.ring
                Till.open
                till.ring
                stray
              end
              def stray
              end
            end
        """,
    },
    "swift": {
        "Sources/shop/Till.swift": "struct Till {\n  static func ring() { }\n}\n",
        "Sources/web/Cart.swift": """
            import shop
            class Cart {
                func total() -> Int { 1 }
                func checkout(till: Any, stray: () -> Void) {
                    total()
                    Till.ring()
                    till.ring()
                    stray()
                }
                func stray() { }
            }
        """,
    },
    "cpp": {
        "shop/till.h": "class Till {\n public:\n  static void ring();\n};\n",
        "shop/till.cc": '#include "till.h"\nvoid Till::ring() { }\n',
        "web/cart.cc": """
            #include <vector>
            #include "shop/till.h"
            void stray() { }
            class Cart {
                int total() { return 1; }
                void checkout(Till* till, void (*stray)()) {
                    total(); Till::ring(); till->other(); stray();
                }
            };
        """,
    },
}


def calls(change_map):
    edges = (edge for edge in change_map.edges if edge.kind == "call")
    return {(edge.source.partition("::")[2].lower(), edge.target.partition("::")[2].lower()) for edge in edges}


@pytest.mark.parametrize("language", PROJECTS)
def test_an_outline_has_symbols_dependencies_and_only_certain_calls(mapped, language):
    found = mapped({}, PROJECTS[language])
    assert calls(found) == {("cart.checkout", "cart.total"), ("cart.checkout", "till.ring")}
    assert [(link.source, link.target) for link in found.dependencies] == [("web", "shop")]
    assert {(file.path, file.coverage) for file in found.partly_read} == {
        (path, "outlined") for path in PROJECTS[language]
    }
    assert not any(node.tested is False or node.callers_complete for node in found.nodes)


@pytest.mark.parametrize("language", PROJECTS)
def test_an_edit_changes_only_its_own_function(mapped, language):
    path, source = list(PROJECTS[language].items())[-1]
    found = mapped(PROJECTS[language], {path: source.replace("1", "7")})
    assert [node.name.lower() for node in found.nodes if node.change != "unchanged"] == ["cart.total"]
    assert calls(found) == {("cart.checkout", "cart.total")}


def test_a_c_call_goes_through_the_header_and_not_to_a_static_function(edges):
    files = {
        "lib/till.h": "void ring(void);\n",
        "lib/till.c": '#include "till.h"\nstatic void log_it(void) { }\nvoid ring(void) { log_it(); }\n',
        "main.c": '#include "lib/till.h"\nint main(void) { int class = 1; ring(); log_it(); }\n',
    }
    assert edges(files) == {"main.c::main -> lib/till.c::ring", "lib/till.c::ring -> lib/till.c::log_it"}


def test_a_ruby_constant_is_sought_in_the_enclosing_module_first(edges):
    files = {
        "app/models/user.rb": "class User\nend\n",
        "app/models/admin/user.rb": "module Admin\n  class User\n  end\nend\n",
        "app/jobs/admin/sync.rb": "module Admin\n  class Sync\n    def run\n      User.new\n    end\n  end\nend\n",
    }
    assert edges(files) == {"app/jobs/admin/sync.rb::Admin.Sync.run -> app/models/admin/user.rb::Admin.User"}


def test_a_ruby_modules_function_is_called_on_the_module_or_on_what_includes_it(edges):
    files = {
        "lib/pdf.rb": "module Pdf\n  module_function\n  def merge\n    load\n  end\n  def load\n  end\nend\n",
        "lib/job.rb": "class Job\n  include Pdf\n  def run\n    Pdf.merge\n    load\n  end\nend\n",
    }
    assert edges(files) >= {
        "lib/job.rb::Job.run -> lib/pdf.rb::Pdf.merge",
        "lib/job.rb::Job.run -> lib/pdf.rb::Pdf.load",
        "lib/pdf.rb::Pdf.merge -> lib/pdf.rb::Pdf.load",
    }


def test_a_framework_namespace_and_a_system_header_make_no_dependency(indexed):
    files = {
        "shop/Setup.cs": "namespace Microsoft.Extensions.DependencyInjection;\nclass Setup { }\n",
        "web/App.cs": "using Microsoft.Extensions.DependencyInjection;\nclass App { }\n",
        "shop/time.h": "int now(void);\n",
        "web/main.c": "#include <time.h>\n",
    }
    assert map_change(indexed({}, files)).dependencies == []


@pytest.mark.parametrize("suffix", ["vue", "svelte"])
def test_the_scripts_of_a_component_are_read_as_typescript(mapped, suffix):
    component = """
        <!-- <script>function old() {}</script> -->
        <p>It's `{{ buy() }}</p>
        <script setup lang="ts" generic="T extends Array<string>">
        import { pay } from '../shop/pay'
        function buy(count: number) { pay() }
        </script>
    """
    found = mapped({"shop/pay.ts": "export function pay() {}\n"}, {f"web/Cart.{suffix}": component})
    assert [(edge.source, edge.line) for edge in found.edges] == [(f"web/Cart.{suffix}::buy", 5)]
    assert [(link.source, link.target, link.line) for link in found.dependencies] == [("web", "shop", 4)]
    assert [file.coverage for file in found.partly_read] == ["scripts_only"]
    assert [node.tested for node in found.nodes if node.change == "added"] == [None]


def test_a_cpp_class_keeps_its_methods_despite_macros(mapped):
    header = """class SHOP_EXPORT Till {
 public:
  Till(int limit) :
#if !defined(NDEBUG)
      limit_(limit),
#endif
      sum_(0) {}
  int total() const { return 1; }
 private:
  int sum_ GUARDED_BY(mutex_);
};
int tax() { return 1; }
"""
    change_map = mapped({"till.h": header}, {"till.h": header.replace("return 1", "return 2")})

    assert {node.name for node in change_map.nodes if node.change == "changed"} == {"Till.total", "tax"}
