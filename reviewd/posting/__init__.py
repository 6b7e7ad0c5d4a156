"""The person's review on its way to the forge, and back from it."""

from reviewd.posting.preview import Preview
from reviewd.posting.reading_back import read_back
from reviewd.posting.sending import Poster, Receipt

__all__ = ["Poster", "Preview", "Receipt", "read_back"]
