"""Training runs as folders: starting, finding and reading them. No widgets."""
