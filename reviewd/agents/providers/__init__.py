"""One module for each provider, which defines its `PROFILE`. See `reviewd.agents.registry`.

These modules are all imported to choose a model, so each imports its SDK only when it opens its API: that takes a
second or more, and a cloud's library may not be installed.
"""
