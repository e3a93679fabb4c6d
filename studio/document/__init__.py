"""The open project, its undo stack and its folder. No widgets."""
