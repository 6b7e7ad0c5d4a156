"""The table `[gate]`: the commands that test a checkout."""

from reviewd.config.section import SettingsTable


class GateSettings(SettingsTable):
    test: str | None = None
    """The shell command that `gate test` runs at the root of the checkout."""
    tests: dict[str, str] = {}
    """Another command for some clones, by their paths: `"~/src/shop" = "npm test"`."""
