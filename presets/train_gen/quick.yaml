# About a minute of training, to try the pipeline; the result is too rough to use.
# Give it clips with --data FOLDER.
output_dir: output/train_gen_quick

architecture: compact
sequence_duration: 0.8
d_model: 64
d_hid: 128
num_heads: 4
num_layers: 2
dropout: 0.0
features:
  frame_components: [ROOT_POS, ROOT_ROT, KEY_POS, JOINT_ROT, CONTACTS]
  root_rot_type: ROT_6D

mirror: true
prev_state_noise_ind_chance: 1.0
w_features: 1.0
w_drafts: 1.0
use_pos_loss: false
w_simple_joint_rot: 0.0
w_vel_joint_rot: 0.0

batch_size: 64
lr: 0.002
lr_warmup_steps: 20
lr_decay_share: 0.4
iters_per_epoch: 50
epochs: 16
epochs_per_checkpoint: 8
