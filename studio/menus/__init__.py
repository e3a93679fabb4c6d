"""The other menu commands. Each is given the parts of the window that it needs."""
