"""Starts the daemon at login, as a systemd user unit or a launchd agent."""

from reviewd.service.install import job, manager

__all__ = ["job", "manager"]
