"""PARC's stages, and evaluation."""
