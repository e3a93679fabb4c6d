"""Training clips for a generator that takes aims, made from a few minutes of mocap."""
