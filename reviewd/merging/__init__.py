"""The operator: for the repositories that opt in, it merges what the daemon has reviewed, and looks after it."""

from reviewd.merging.operator import RESUME, Operator, alone, operated, require_token, resume

__all__ = ["RESUME", "Operator", "alone", "operated", "require_token", "resume"]
