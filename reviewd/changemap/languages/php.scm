(namespace_use_clause) @import
[(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @import
(namespace_definition name: (_) @namespace)

(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(class_declaration (base_clause (_) @base))
(class_declaration (class_interface_clause (_) @base))
(interface_declaration (base_clause (_) @base))
(use_declaration [(name) (qualified_name)] @base)

(function_definition name: (_) @name) @function
(method_declaration name: (_) @name) @function
(const_declaration (const_element . (name) @name)) @value

(function_call_expression function: [(name) (qualified_name)] @name) @call
(member_call_expression object: (variable_name) @receiver name: (name) @name) @call
(scoped_call_expression scope: (_) @receiver name: (name) @name) @call
(object_creation_expression [(name) (qualified_name)] @name) @call
(named_type (_) @reference)
(class_constant_access_expression . [(name) (qualified_name)] @reference)
