"""Least-cost paths over block terrain."""
