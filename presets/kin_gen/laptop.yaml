# A hundred clips and their mirror images, over boxes that call for jumps, vaults and climbs.
output_dir: output/kin_gen
save_name: boxes
num_new_motions: 50

procgen_mode: BOXES
boxes: {num_boxes: 8, min_box_h: -1.2, max_box_h: 1.2}

mdm_path: {mdm_batch_size: 32, top_k: 2}
