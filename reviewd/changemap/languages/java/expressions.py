"""Reads Java's expressions and statements."""

from tree_sitter import Node

from reviewd.changemap.facts import INSTANCE, ITEM, MANY, SUPER, UNKNOWN, Expr, then
from reviewd.changemap.languages.java.annotations import CONSTRUCTOR, QUALIFIED, JavaTypeReader, variable
from reviewd.changemap.reader import child_nodes, first_child

OF_EVERY_OBJECT = frozenset({"toString", "hashCode", "equals", "getClass", "clone"})
_GIVING_ITEMS = {"forEach", "map", "flatMap", "filter", "anyMatch", "allMatch", "noneMatch", "ifPresent", "removeIf"}


class JavaExpressionReader(JavaTypeReader):
    """The part of Java's reader that evaluates expressions and binds locals."""

    def on_identifier(self, node: Node) -> Expr:
        return self.named(variable(self.text(node)))

    def on_this(self, node: Node) -> Expr:
        return then(self.scope.type, INSTANCE)

    def on_super(self, node: Node) -> Expr:
        return then(self.scope.type, INSTANCE, SUPER)

    def on_field_access(self, node: Node) -> Expr:
        name = self.text(node.children[-1])
        if name[:1].isupper() and not name.isupper() and QUALIFIED.fullmatch(self.text(node)):
            return self.dotted(self.text(node))
        return then(self.value(node.child(0)), INSTANCE if name == "this" else variable(name))

    def on_method_invocation(self, node: Node) -> Expr:
        qualifier = node.child_by_field_name("object")
        name = node.child_by_field_name("name") or node
        method = self.text(name)
        arguments = child_nodes(node.child_by_field_name("arguments"))
        receiver = self.value(qualifier) if qualifier else self.on_this(node)
        callee = then(receiver, method) if qualifier or method in OF_EVERY_OBJECT else self.named(method)
        result = self.add_call(callee, name, len(arguments))
        for argument in arguments:
            if argument.type == "lambda_expression" and method in _GIVING_ITEMS:
                self.on_lambda_expression(argument, then(receiver, ITEM))
            else:
                self.visit(argument)
        return result

    def on_explicit_constructor_invocation(self, node: Node) -> None:
        keyword = node.child_by_field_name("constructor") or node
        arguments = node.child_by_field_name("arguments")
        if keyword.type in ("this", "super"):
            self.add_call(then(self.value(keyword), CONSTRUCTOR), keyword, len(child_nodes(arguments)))
        self.visit(arguments)

    def on_object_creation_expression(self, node: Node) -> Expr:
        type_ = node.child_by_field_name("type") or node
        result = self.add_call(made := self.type_named(type_), type_)
        self.visit(node.child_by_field_name("arguments"))
        if node.children[-1].type == "class_body":
            self.anonymous(node.children[-1], made, self.text(type_))
        generic = self.value(type_) if type_.type == "generic_type" and child_nodes(type_.children[-1]) else UNKNOWN
        return generic or result

    def anonymous(self, body: Node, base: Expr, name: str) -> None:
        """Reads an anonymous class. As with a lambda, its code belongs to the symbol around it."""
        key = f"{self.scope.type_name}.new {name.replace('.', ' ')}"
        self.facts.extensions[key] = base
        members = {self.text(child.child_by_field_name("name")): UNKNOWN for child in child_nodes(body)}
        scope = self.scope._replace(locals=self.scope.locals.new_child(members), type=UNKNOWN, type_name=key)
        with self.entering(scope._replace(local=True, is_anonymous_class=True)):
            self.visit(*sorted(child_nodes(body), key=lambda child: child.type != "field_declaration"))

    def on_method_reference(self, node: Node) -> None:
        owner = self.value(node.child(0))
        name = self.text(node.children[-1])
        if name == CONSTRUCTOR:
            self.add_call(owner, node)
        else:
            self.add_reference(then(owner, name), node)

    def on_lambda_expression(self, node: Node, last: Expr = UNKNOWN) -> None:
        """`last` is what the last parameter holds, if it has no declared type."""
        listed = node.children[0]
        with self.block():
            if listed.type == "formal_parameters":
                self.visit(listed)
            elif names := [variable(self.text(child)) for child in child_nodes(listed) or [listed]]:
                self.scope.locals.update(dict.fromkeys(names, UNKNOWN) | {names[-1]: last})
            self.visit(node.child_by_field_name("body"))

    def on_parenthesized_expression(self, node: Node) -> Expr:
        return self.value(first_child(node))

    def on_cast_expression(self, node: Node) -> Expr:
        self.visit(node.child_by_field_name("value"))
        return self.value(node.child_by_field_name("type"))

    def on_array_access(self, node: Node) -> Expr:
        self.visit(node.child_by_field_name("index"))
        return then(self.use(node.child(0)), ITEM)

    # Statements

    def on_block(self, node: Node) -> None:
        with self.block():
            self.visit(*node.named_children)

    on_for_statement = on_catch_clause = on_try_with_resources_statement = on_switch_block = on_switch_rule = on_block

    def declare(self, name: Node | None, value: Expr) -> None:
        self.scope.locals[variable(self.text(name))] = value

    def on_local_variable_declaration(self, node: Node) -> None:
        for declarator in node.children_by_field_name("declarator"):
            self.declare(declarator.child_by_field_name("name"), self.held(node, declarator))

    def held(self, declaration: Node, declarator: Node) -> Expr:
        """Returns the value of a declared variable or field."""
        type_ = declaration.child_by_field_name("type")
        initial = self.use(declarator.child_by_field_name("value"))
        if self.text(type_) == "var":
            return initial
        return then(self.value(type_), *[MANY] * self.text(declarator.child_by_field_name("dimensions")).count("["))

    def on_formal_parameter(self, node: Node) -> None:
        self.visit(*(child for child in child_nodes(node) if child.type == "modifiers"))
        if name := node.child_by_field_name("name"):
            self.declare(name, self.held(node, node))

    on_resource = on_formal_parameter

    def on_spread_parameter(self, node: Node) -> None:
        type_ = next((child for child in child_nodes(node) if child.type != "modifiers"), None)
        self.declare(node.children[-1], then(self.value(type_), MANY))

    def on_catch_formal_parameter(self, node: Node) -> None:
        types = [
            self.value(type_)
            for child in child_nodes(node)
            if child.type == "catch_type"
            for type_ in child_nodes(child)
        ]
        self.declare(node.child_by_field_name("name"), types[0] if len(types) == 1 else UNKNOWN)

    def on_enhanced_for_statement(self, node: Node) -> None:
        items = self.use(node.child_by_field_name("value"))
        type_ = node.child_by_field_name("type")
        with self.block():
            item = then(items, ITEM) if self.text(type_) == "var" else self.value(type_)
            self.declare(node.child_by_field_name("name"), item)
            self.visit(node.child_by_field_name("body"))

    def on_instanceof_expression(self, node: Node) -> None:
        self.visit(node.child(0), node.child_by_field_name("pattern"))
        self.declare(node.child_by_field_name("name"), self.value(node.child_by_field_name("right")))

    def on_type_pattern(self, node: Node) -> None:
        self.declare(node.children[-1], self.value(first_child(node)))

    on_record_pattern_component = on_type_pattern

    def on_switch_label(self, node: Node) -> None:
        """A bare name here may be a constant of the subject's enum, whatever is in scope."""
        self.visit(*(child for child in child_nodes(node) if child.type != "identifier"))
