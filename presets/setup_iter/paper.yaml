# A first iteration at PARC's scale, with new networks. Give it clips with --data FOLDER.
output_dir: output/iteration_paper
input_mdm_config_path: paper
input_kin_gen_config_path: paper
input_tracker_config_path: paper
input_phys_record_config_path: paper
kin_gen_num_batches_of_motions: 10
kin_gen_num_motions_per_batch: 50
