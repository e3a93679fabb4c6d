"""The 3D view: its canvas, picking, and the tools that the mouse holds."""
