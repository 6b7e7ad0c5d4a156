"""The stage that brings the queue up to date with the sources. It uses no model, so no model's fault can stop it."""

from reviewd.stages.discovery.stage import run

__all__ = ["run"]
