"""Clip collections with classes and sampling weights."""
