"""The theme, and the controls that panels are built from."""
