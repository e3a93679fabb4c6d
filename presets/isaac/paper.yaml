# PARC's own recipe. Give it clips with --data, and name --python and --checkout.
output_dir: output/isaac
num_envs: 2048
max_samples: 10000000000
