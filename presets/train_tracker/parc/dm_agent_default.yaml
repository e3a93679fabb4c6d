# Stands in for PARC's file of this name. Every key that is left out has PARC's value.
agent_name: DM_PPO
iters_per_output: 100
