"""One module for each panel."""
