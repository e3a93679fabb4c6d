"""The PARC Studio window and its engine process."""
