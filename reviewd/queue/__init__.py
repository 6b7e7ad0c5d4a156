"""Stores the open changes and the progress of each one's review. No other package writes the queue's files."""

from reviewd.queue.claims import Claim
from reviewd.queue.operations import Move, Queue
from reviewd.queue.store import QueueDamaged
from reviewd.queue.transaction import QueueTransaction

__all__ = ["Claim", "Move", "Queue", "QueueDamaged", "QueueTransaction"]
