"""The simulator interface, its back ends, and recordings of what it did."""
