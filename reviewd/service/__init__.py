"""Starts the daemon at login, as a systemd user unit or a launchd agent."""

from reviewd.service.installing import definition, install, manager, problems, uninstall

__all__ = ["definition", "install", "manager", "problems", "uninstall"]
