"""Work with PARC's own tracker, which needs Isaac Gym and so runs in a Python of its own."""
