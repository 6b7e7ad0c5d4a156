"""Finds a queue item by the name that the person typed."""

from reviewd.errors import Cause, Misuse
from reviewd.records.item import QueueItem


def find_item(name: str, items: list[QueueItem]) -> QueueItem:
    """Returns the item with this key or address, or the only one whose key ends with it, such as `shop#12`."""
    exact = [item for item in items if item.key == name]
    matches = exact or [item for item in items if _is_called(item, name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise Misuse(f"{name} could be {' or '.join(item.key for item in matches)}.", fix="Give the whole key.")
    raise Misuse(f"{name} is not in the queue.", fix="`reviewd queue` lists the keys.", cause=Cause.NOT_FOUND)


def _is_called(item: QueueItem, name: str) -> bool:
    return name == item.change.url or item.key.casefold().endswith(f"/{name.casefold()}")
