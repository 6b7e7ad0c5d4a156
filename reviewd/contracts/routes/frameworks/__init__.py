"""One module for each web framework, or for several that are written alike. `routes/stacks.py` lists them."""
