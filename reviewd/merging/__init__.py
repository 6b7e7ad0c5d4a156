"""The operator: in repositories that opt in, it merges reviewed changes, watches CI afterwards, and deploys."""

from reviewd.merging.operator import RESUME, Operator, alone, operated, require_token, resume

__all__ = ["RESUME", "Operator", "alone", "operated", "require_token", "resume"]
