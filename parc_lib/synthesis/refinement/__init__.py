"""Bend a clip as little as possible until it fits its terrain. Start at `refine`."""
