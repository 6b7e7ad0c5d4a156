"""The names of the machine checks, as stored in `Signal.check`."""

from enum import StrEnum

from reviewd.records.finding import Signal


class SignalName(StrEnum):
    """The machine check that produced a signal."""

    SECRET = "secret"
    IN_PROGRESS = "in_progress"
    WAIVER = "waiver"
    RISKY_PATH = "risky_path"
    REVIEW_RULES = "review_rules"
    UNPINNED_ACTION = "unpinned_action"
    WORKFLOW_SECRET = "workflow_secret"
    WIDER_PERMISSIONS = "wider_permissions"
    CHANGED_TRIGGERS = "changed_triggers"
    ALLOWED_TO_FAIL = "allowed_to_fail"
    WORKFLOW_AUDIT = "workflow_audit"
    LEFT_BEHIND = "left_behind"
    BOUNDARY = "boundary"
    NOT_CHECKED = "not_checked"

    @property
    def risky(self) -> bool:
        """Whether a second review is asked to justify the signal.

        Nothing justifies a secret, unfinished work, a name that is gone or a forbidden import, and a waiver gives
        its own reason.
        """
        unjustifiable = (SignalName.SECRET, SignalName.IN_PROGRESS, SignalName.LEFT_BEHIND, SignalName.BOUNDARY)
        return self not in (*unjustifiable, SignalName.WAIVER)

    def at(self, path: str | None, line: int | None, message: str) -> Signal:
        """Returns a signal of this check at the given place."""
        return Signal(check=self.value, path=path, line=line, message=message, risky=self.risky)
