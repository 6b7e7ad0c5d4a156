"""The table `[inbox]`."""

from pydantic import Field

from reviewd.config.section import SettingsTable


class InboxSettings(SettingsTable):
    port: int = Field(7411, ge=0, le=65535)
    """The inbox's port on 127.0.0.1; 0 takes any free one. A new port applies at the next start."""
    hide_recommendation: bool = True
    """Keep the recommendation, and the critic's case against it, closed until you have made your own call."""
