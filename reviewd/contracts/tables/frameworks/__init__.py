"""One module for each framework that declares or migrates tables. `tables/registry.py` lists them."""
