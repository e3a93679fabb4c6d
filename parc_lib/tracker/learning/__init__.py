"""Learners for any `Environment`. They know nothing of characters."""
