"""Discovery: brings the board up to date with the forges. It is code, so that no model can freeze the board."""

from reviewd.stages.discovery.stage import run

__all__ = ["run"]
