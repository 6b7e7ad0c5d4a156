"""Previews and posts the person's review, and reads back a review that they wrote on the forge."""

from reviewd.posting.preview import Preview
from reviewd.posting.reading_back import read_back
from reviewd.posting.sending import Poster, Receipt

__all__ = ["Poster", "Preview", "Receipt", "read_back"]
