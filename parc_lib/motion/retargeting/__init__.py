"""Move a motion from any humanoid skeleton onto a character."""
