"""Finds the lines that still use a name which a change removes or renames. In doubt, a line is not reported."""
