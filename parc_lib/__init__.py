"""Terrain-traversal motion for simulated characters."""
