"""One module for each package ecosystem. `packages/changes.py` lists them."""
