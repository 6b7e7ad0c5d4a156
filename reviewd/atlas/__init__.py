"""A repository as a whole: the one map of its components, and what has landed on its default branch."""
