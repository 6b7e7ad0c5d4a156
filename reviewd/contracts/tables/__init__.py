"""Tables and columns: what models, schema files and migrations declare, and which code uses them."""
