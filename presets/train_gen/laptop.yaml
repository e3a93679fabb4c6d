# The shipped generator's network and recipe. Give it a composed set with --data FOLDER.
output_dir: output/train_gen

architecture: compact
sequence_duration: 0.8
d_model: 192
d_hid: 512
num_heads: 4
num_layers: 4
dropout: 0.0
features:
  frame_components: [ROOT_POS, ROOT_ROT, KEY_POS, JOINT_ROT, CONTACTS]
  root_rot_type: ROT_6D
heightmap:
  horizontal_scale: 0.1
  local_grid: {num_x_neg: 8, num_x_pos: 36, num_y_neg: 18, num_y_pos: 18}
heading_style: twist
use_aims: true
aimed_bodies: [right_hand, left_hand, head]
use_direction: true
noise_shift: 4.0

# These are the classes of `parc compose`, and of the model card's scripts. Other classes get aims now and then.
aim_chance: 0.08
aims_by_class:
  locomotion: [velocity, facing]
  resting: [velocity, facing]
  stepping: [velocity, facing]
  first_steps: [velocity, facing]
  reaching_right_hand: [velocity, facing, right_hand]
  reaching_head: [velocity, facing, head]
  rising: []
class_weights: {courses: 7, practice: 1.8, drafts: 1.5, locomotion: 1.6, stepping: 0.7, first_steps: 0.6, reaching_right_hand: 0.3, reaching_head: 0.08, resting: 0.12, rising: 0.45}

mirror: true
layouts_per_clip: 2
target_distance: [0.9, 2.2]
future_window_min: 0.2
future_window_max: 3.5
future_pos_noise_scale: 0.08
target_dir_len_eps: 0.3
max_num_boxes: 2
box_min_len: 4
box_max_len: 30
hf_low_box_chance: 0.5
hf_maxpool_chance: 0.02
hf_change_height_chance: 0.03
hf_protect_margin: 0.2
hf_protect_ahead: 1.5

obs_dropout: 0.0
target_dropout: 0.02
prev_state_attention_dropout: 0.05
key_chance: 0.12
prev_state_noise_ind_chance: 1.0
history_noise: 0.25

w_features: 1.0
w_drafts: 1.0
w_simple_root_pos: 30.0
w_simple_contacts: 3.0
w_simple_body_pos: 10.0
w_vel_root_pos: 1.5
w_body_pos: 8.0
w_body_vel: 0.1
w_contact_pos: 150.0
w_contact_vel: 4.0
w_centre_acc: 0.06
w_flight: 0.4
w_touch: 1400.0
use_hf_collision_loss: true
w_hf: 1400.0
late_share: 0.25
w_simple_root_rot: 0.0
w_simple_joint_rot: 0.0
w_vel_root_rot: 0.0
w_vel_joint_rot: 0.0
w_body_rot: 0.0
w_body_pos_consistency: 0.0

optimizer: muon
mixed_precision: true
batch_size: 256
test_size: 256
lr: 0.002
weight_decay: 0.05
lr_warmup_steps: 100
lr_decay_share: 0.8
iters_per_epoch: 100
epochs: 52
epochs_per_checkpoint: 13
