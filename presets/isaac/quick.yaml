# Fifty iterations, to see whether PARC's tracker runs at all; the result is too rough to use.
output_dir: output/isaac_quick
num_envs: 256
max_samples: 409600
iters_per_output: 5
