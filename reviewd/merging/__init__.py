"""The operator: in repositories that opt in, it merges reviewed changes, watches CI afterwards, and deploys."""

from reviewd.merging.operator import RESUME, Operator, operated_repositories, require_token, resume, single_instance

__all__ = ["RESUME", "Operator", "operated_repositories", "require_token", "resume", "single_instance"]
