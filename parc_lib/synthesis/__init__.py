"""Generating candidates along a path, and ranking them."""
