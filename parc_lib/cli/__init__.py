"""The `parc` command: parsing and printing only."""
