# An iteration on a CPU, from the shipped models. Give it your own clips with --data FOLDER.
output_dir: output/iteration
input_mdm_model_path: shipped
input_tracker_model_path: shipped
kin_gen_num_batches_of_motions: 2
kin_gen_num_motions_per_batch: 25

train_gen: {epochs: 6, lr: 0.0003, lr_warmup_steps: 50}
kin_gen: {mdm_path: {top_k: 1}}
train_tracker: {max_samples: 6000000, held_out_every: 0}
