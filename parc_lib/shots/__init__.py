"""Direct a motion: waypoints, keys and placed clips, and making only a part of it again."""
