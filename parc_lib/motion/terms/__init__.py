"""The terms that make a motion true to its terrain and to physics, and their schedule."""
