"""Interactive goals: steer, send, reach and get up."""
