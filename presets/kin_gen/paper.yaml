# An iteration at PARC's scale, with its terrain, sampling and thresholds (the last are our
# defaults too). Pass --model to use a generator other than the shipped one.
output_dir: output/kin_gen_paper
save_name: boxes
num_new_motions: 500

procgen_mode: BOXES
boxes: {num_boxes: 10, min_box_h: -2.0, max_box_h: 2.0}
first_heading_mode: random

mdm_path:
  mdm_batch_size: 128
  top_k: 2
  next_node_lookahead: 7
  rewind_num_frames: 5
  max_motion_length: 10.0
mdm_gen: {cfg_scale: 0.65, ddim_stride: 5}
