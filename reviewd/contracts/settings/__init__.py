"""Environment variables that code reads."""
