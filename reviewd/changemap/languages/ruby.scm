((call !receiver method: (identifier) @method arguments: (argument_list . (string))) @import
 (#any-of? @method "require" "require_relative"))
(program [(constant) (scope_resolution)] @import)

(class name: (_) @name) @type
(module name: (_) @name) @type
(superclass [(constant) (scope_resolution)] @base)
((call !receiver method: (identifier) @method arguments: (argument_list [(constant) (scope_resolution)] @base))
 (#any-of? @method "include" "prepend"))

(method name: (_) @name) @function
(singleton_method name: (_) @name) @function
(assignment left: (constant) @name) @value

(method_parameters (identifier) @variable)
(block_parameters (identifier) @variable)
(lambda_parameters (identifier) @variable)
(destructured_parameter (identifier) @variable)
(optional_parameter name: (identifier) @variable)
(keyword_parameter name: (identifier) @variable)
(splat_parameter name: (identifier) @variable)
(hash_splat_parameter name: (identifier) @variable)
(block_parameter name: (identifier) @variable)
(assignment left: (identifier) @variable)
(operator_assignment left: (identifier) @variable)
(left_assignment_list (identifier) @variable)
(exception_variable (identifier) @variable)
(for pattern: (identifier) @variable)

(call !receiver method: (identifier) @name) @call
(call receiver: [(self) (constant) (scope_resolution)] @receiver method: (identifier) @name) @call
(call receiver: [(constant) (scope_resolution)] @reference)
(argument_list [(constant) (scope_resolution)] @reference)

; A name that is no local is a call without arguments.
(body_statement (identifier) @name @call)
(then (identifier) @name @call)
(argument_list (identifier) @name @call)
(call receiver: (identifier) @name @call)
(assignment right: (identifier) @name @call)
(binary (identifier) @name @call)
(unary (identifier) @name @call)
(_ condition: (identifier) @name @call)
