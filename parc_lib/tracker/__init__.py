"""Make a physical character perform a clip: by search, or with a learned policy."""
