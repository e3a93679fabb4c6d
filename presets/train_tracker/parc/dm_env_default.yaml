# Stands in for PARC's file of this name. Every key that is left out has PARC's value.
env:
  episode_length: 10.0
