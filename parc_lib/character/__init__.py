"""Skeletons from MJCF, rotations, kinematics and body points."""
