"""Turns each language's expressions into the values that the route readers share."""
