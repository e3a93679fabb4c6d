# A short iteration from the shipped models, to try the stages one by one.
output_dir: output/iteration_quick
input_mdm_model_path: shipped
input_tracker_model_path: shipped
input_kin_gen_config_path: quick
input_phys_record_config_path: quick
kin_gen_num_batches_of_motions: 2
kin_gen_num_motions_per_batch: 2

train_gen: {epochs: 2, iters_per_epoch: 25, batch_size: 64, test_size: 64, lr: 0.0001, lr_warmup_steps: 10}
train_tracker: {num_envs: 128, max_samples: 100000, samples_per_trial: 50000, held_out_every: 0}
