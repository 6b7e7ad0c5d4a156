"""The queue: the open changes, and where the review of each stands. No other module writes it."""

from reviewd.queue.claims import Claim
from reviewd.queue.operations import Move, Queue
from reviewd.queue.store import QueueDamaged
from reviewd.queue.transaction import QueueTransaction

__all__ = ["Claim", "Move", "Queue", "QueueDamaged", "QueueTransaction"]
