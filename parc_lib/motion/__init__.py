"""Clips, their contacts and scores, editing, and fitting terrain to them."""
