(import_declaration (identifier . (simple_identifier) @import))

(class_declaration name: (type_identifier) @name) @type
(class_declaration name: (user_type) @name) @extension
(protocol_declaration name: (type_identifier) @name) @type
(typealias_declaration name: (type_identifier) @name) @type
(inheritance_specifier inherits_from: (user_type) @base)

(function_declaration name: (simple_identifier) @name) @function
(protocol_function_declaration name: (simple_identifier) @name) @function
(init_declaration "init" @name) @function
(property_declaration name: (pattern bound_identifier: (simple_identifier) @name)) @value

(parameter name: (simple_identifier) @variable)
(lambda_parameter name: (simple_identifier) @variable)
(if_statement bound_identifier: (simple_identifier) @variable)
(guard_statement bound_identifier: (simple_identifier) @variable)
(for_statement item: (pattern bound_identifier: (simple_identifier) @variable))

(call_expression . (simple_identifier) @name) @call
(call_expression . (navigation_expression
  target: (_) @receiver suffix: (navigation_suffix suffix: (simple_identifier) @name))) @call
(parameter (user_type) @reference)
