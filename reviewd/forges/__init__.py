"""Reads changes from a local clone or a forge. `config/forge_profile.py` says how to add a forge."""

from reviewd.forges.choosing import how_to_connect, source_for
from reviewd.forges.registry import connect, connect_hosted, locate, serving, source_of

__all__ = ["connect", "connect_hosted", "how_to_connect", "locate", "serving", "source_for", "source_of"]
