; What C++ adds to c.scm.
(class_specifier name: (_) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(base_class_clause [(type_identifier) (qualified_identifier) (template_type)] @base)

(field_declaration declarator: [(field_identifier) @variable (pointer_declarator declarator: (field_identifier) @variable)])

(call_expression function: [(qualified_identifier) (template_function)] @name) @call
(call_expression function: (field_expression argument: (this) @receiver field: (_) @name)) @call
(new_expression type: (_) @name) @call
