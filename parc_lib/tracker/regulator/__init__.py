"""Feedback that is worked out from a reference's own dynamics, with no training."""
