"""Whether a finding goes out with the review, in the words of the inbox and the terminal."""

from reviewd.posting.draft import OutgoingReview
from reviewd.records.decision import FIT, DropReason

_DROPPED = {
    None: "Dropped",
    DropReason.WRONG: "Dropped as wrong",
    DropReason.NIT: "Dropped as a nit",
    DropReason.OUT_OF_SCOPE: "Dropped as out of scope",
}


def fate(draft: OutgoingReview, name: str) -> str:
    if name in draft.stance.dropped:
        return _DROPPED[draft.stance.dropped[name]]
    if name in draft.said:
        return "Posted"
    going = draft.question if name == FIT else any(each.id == name for each in draft.findings)
    return "Goes in your review" if going else "Left out unless you keep it"
