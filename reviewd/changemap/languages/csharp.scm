(using_directive) @import
(namespace_declaration name: (_) @namespace)
(file_scoped_namespace_declaration name: (_) @namespace)

(class_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(delegate_declaration name: (_) @name) @type
(base_list [(identifier) (generic_name) (qualified_name)] @base)
(primary_constructor_base_type type: (_) @base)

(method_declaration name: (_) @name) @function
(constructor_declaration name: (_) @name) @function
(local_function_statement name: (_) @name) @function
(property_declaration name: (_) @name) @value

(parameter name: (identifier) @variable)
(implicit_parameter) @variable
(variable_declarator name: (identifier) @variable)
(foreach_statement left: (identifier) @variable)
(declaration_pattern name: (identifier) @variable)
(declaration_expression name: (identifier) @variable)

(invocation_expression function: [(identifier) (generic_name)] @name) @call
(invocation_expression function: (member_access_expression expression: _ @receiver name: (_) @name)) @call
(object_creation_expression type: (_) @name) @call
(parameter type: [(identifier) (generic_name)] @reference)
(type_argument_list (identifier) @reference)
