"""PARC's stage 3: a run that trains a policy on a dataset."""
