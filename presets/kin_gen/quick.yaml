# A few motions over low boxes with the shipped generator, to try the pipeline.
output_dir: output/kin_gen_quick
save_name: quick
num_new_motions: 4

procgen_mode: BOXES
boxes: {num_boxes: 5, min_box_h: -0.3, max_box_h: 0.4}

mdm_path: {mdm_batch_size: 8, top_k: 1}
