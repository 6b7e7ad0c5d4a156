"""HTTP routes with their whole path, and the clients' calls that name them.

1. A module in `frameworks/` reads one file into `facts`: routes, mounts and prefixes, whose parts are `values`.
2. The `resolver` follows those values across files, through the bindings that a module in `languages/` reads.
3. `table` joins the prefixes into whole paths, `changes` compares two commits, and `linking` extends the map.
"""
