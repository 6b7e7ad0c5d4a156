"""Drafts, verifies and critiques a review. The engine knows nothing of the queue or the forges.

Finding and filtering are kept apart: reviewers report freely, code checks each quote, line and rule, a critic grades
what is left, and code decides what is shown and what is recommended.
"""
