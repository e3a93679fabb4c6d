"""Whole iterations of PARC: train, generate, track, record, add to the dataset, evaluate."""
