"""A robot's motion in the layouts of other programs, all made from MuJoCo's `qpos`."""
