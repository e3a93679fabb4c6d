# Two iterations on a CPU, from the shipped models. Give it your own clips with --data FOLDER.
output_dir: output/loop
iterations: 2
motions: 50
closing_training: true
evaluation: {terrains: 20, candidates: 32}

train_gen: {epochs: 6, lr: 0.0003, lr_warmup_steps: 50}
kin_gen: {mdm_path: {top_k: 1}}
train_tracker: {max_samples: 6000000, held_out_every: 0}
