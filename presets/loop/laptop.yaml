# Four iterations on a CPU, from the shipped models, on courses beyond their data.
# Give it your own clips with --data FOLDER.
output_dir: output/loop
iterations: 4
motions: 80
starting_motions: 40
evaluation: {suite: beyond, terrains: 72, candidates: 8, error_starts: 2, search: false}

train_gen: {epochs: 5, lr: 0.0003, lr_warmup_steps: 50}
kin_gen:
  save_name: course
  procgen_mode: SUITES
  suites: [beyond, paths, beyond, skills, beyond]  # the ordinary ones are against forgetting
  mirror: false  # both trainings mirror for themselves
  mdm_path: {mdm_batch_size: 12, top_k: 1}
  opt.retime: true
train_tracker: {max_samples: 1200000, samples_per_trial: 1200000, held_out_every: 0}
tracker_leg: 1200000
record: {effort: fast, retry: false}  # a fair try at one impossible clip takes minutes
