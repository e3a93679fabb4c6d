"""PARC's stage 4: perform a dataset in physics, and keep what succeeds."""
