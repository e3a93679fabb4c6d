# Every stage for real, in minutes, to try the loop. It is too short to improve the models.
output_dir: output/loop_quick
iterations: 1
motions: 4
starting_motions: 4
rehearsal: 0
evaluation: {terrains: 4, candidates: 8, error_starts: 2}

train_gen: {epochs: 2, iters_per_epoch: 25, batch_size: 64, test_size: 64, lr: 0.0001, lr_warmup_steps: 10}
kin_gen_config: quick
train_tracker: {num_envs: 128, max_samples: 100000, samples_per_trial: 50000, held_out_every: 0}
tracker_leg: 50000
record_config: quick
