(preproc_include path: (_) @import)

(struct_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(type_definition type: (_ !name body: (_) @body) declarator: (type_identifier) @name) @type

(function_definition declarator: [
  (function_declarator declarator: (_) @name)
  (_ (function_declarator declarator: (_) @name))
  (pointer_declarator (pointer_declarator (function_declarator declarator: (_) @name)))
]) @function
(preproc_function_def name: (_) @name value: (_) @body) @function
(preproc_def name: (_) @name value: (_)) @value
(declaration declarator: (init_declarator declarator: [(identifier) @name (_ declarator: (identifier) @name)])) @value

(parameter_declaration declarator: [(identifier) @variable (_ (identifier) @variable)])
(parenthesized_declarator (pointer_declarator declarator: (identifier) @variable))
(compound_statement (declaration declarator: (identifier) @variable))

(call_expression function: (identifier) @name) @call
(argument_list (identifier) @reference)
(initializer_pair value: (identifier) @reference)
