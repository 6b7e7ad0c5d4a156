(import) @import
(package_header (qualified_identifier) @namespace)

(class_declaration name: (_) @name) @type
(class_declaration name: (_) @name [(class_body) (enum_class_body)] @body) @type
(object_declaration name: (_) @name) @type
(object_declaration name: (_) @name (class_body) @body) @type
(type_alias type: (_) @name) @type
(class_declaration (delegation_specifiers (delegation_specifier (user_type) @base)))
(class_declaration (delegation_specifiers (delegation_specifier (constructor_invocation (user_type) @base))))
(object_declaration (delegation_specifiers (delegation_specifier (user_type) @base)))

(function_declaration name: (_) @name) @function
(function_declaration name: (_) @name (function_body) @body) @function
(secondary_constructor "constructor" @name (block) @body) @function
(property_declaration (variable_declaration (identifier) @name)) @value

(parameter . (identifier) @variable)
(class_parameter (identifier) @variable)
(lambda_parameters (variable_declaration (identifier) @variable))
(for_statement (variable_declaration (identifier) @variable))

(call_expression . (identifier) @name) @call
(call_expression . (navigation_expression . (_) @receiver . (identifier) @name .)) @call
(parameter (user_type) @reference)
(class_parameter (user_type) @reference)
