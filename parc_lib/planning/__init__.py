"""Least-cost paths over blocks and among solids."""
