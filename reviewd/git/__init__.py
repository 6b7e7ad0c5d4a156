"""Runs git. All work is done in reviewd's own bare mirrors; a user's clone is only ever read."""
