"""Machine checks: fixed rules that read a change without a model, so text in the change cannot influence them."""

from reviewd.signals.names import SignalName
from reviewd.signals.scanning import scan
from reviewd.signals.secrets import redact
from reviewd.signals.skipping import skipped
from reviewd.signals.waiving import waivers

__all__ = ["SignalName", "redact", "scan", "skipped", "waivers"]
