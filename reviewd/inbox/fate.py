"""Says whether a finding goes out with the review, and what the forge has of it. The inbox and the terminal use it."""

from reviewd.records.decision import FIT, DropReason
from reviewd.records.state import Delivery, Placement, ReviewState

_DROPPED = {
    None: "Dropped",
    DropReason.WRONG: "Dropped as wrong",
    DropReason.NIT: "Dropped as a nit",
    DropReason.OUT_OF_SCOPE: "Dropped as out of scope",
}
_PLACEMENTS = {
    Placement.EXACT: "",
    Placement.EDITED: ". The author has edited its line since",
    Placement.LOST: ". Its line is gone, so it goes in the body",
}


def describe_fate(state: ReviewState, id: str) -> str:
    """`id` is a finding's, or `FIT`."""
    comment = state.comment(id)
    part = state.question if id == FIT else comment
    delivery = part.delivery if part else Delivery.UNSENT
    if delivery is Delivery.UNCONFIRMED:
        return "Being posted, or interrupted: the preview checks the forge"
    if state.is_dropped(id):
        return _DROPPED[state.drop_reason(id)] + _after_drop(delivery, is_due=bool(part and part.due))
    if delivery is Delivery.SENT:
        return "Posted"
    if not (part and part.is_included):
        return "Left out unless you keep it"
    if delivery is Delivery.EDITED:
        return "Edit not posted: the forge has the earlier version"
    if delivery is Delivery.WITHDRAWN:
        return "Withdrawn on the forge: your next post raises it again"
    placement = _PLACEMENTS[comment.placement] if comment else ""
    return ("Not posted yet" if state.last_post else "Goes in your review") + placement


def _after_drop(delivery: Delivery, *, is_due: bool) -> str:
    if delivery is Delivery.UNSENT:
        return ""
    if delivery is Delivery.WITHDRAWN:
        return ", and withdrawn on the forge"
    return ". The forge still has it: your next post withdraws it" if is_due else ". The forge still has it"
