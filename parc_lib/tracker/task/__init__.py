"""Tracking as a task for reinforcement learning: what is seen, done and rewarded."""
