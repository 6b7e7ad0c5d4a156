"""The daemon: starts each stage when it is due, in a thread of its own, so that none can delay another."""

from reviewd.daemon.scheduler import Daemon

__all__ = ["Daemon"]
