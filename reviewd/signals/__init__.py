"""Machine checks: fixed rules that read a change without a model, so text in the change cannot influence them."""

from reviewd.signals.boundaries import for_boundaries
from reviewd.signals.left_behind import for_left_behind
from reviewd.signals.names import SignalName
from reviewd.signals.scanning import scan
from reviewd.signals.secrets import redact
from reviewd.signals.skipping import new_generated_paths, skipped
from reviewd.signals.waiving import waivers

__all__ = [
    "SignalName",
    "for_boundaries",
    "for_left_behind",
    "new_generated_paths",
    "redact",
    "scan",
    "skipped",
    "waivers",
]
