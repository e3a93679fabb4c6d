"""Turn minutes of mocap into hours of courses. The motion comes first, and its terrain after."""
