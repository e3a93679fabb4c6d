# The shipped policy's last recipe, for a GPU. Give it clips with --data FOLDER.
output_dir: output/train_tracker_large
device: cuda:0
num_envs: 16384
max_samples: 224000000
samples_per_trial: 20000000
lr_decay_share: 0.75
clip_weights: duration
held_out_every: 5

env:
  observation: compact
  actions: regulated
  mirror: true
  limb_terrain: true
  tar_obs_steps: [2, 5, 10, 16]
  ray_num_left: 1
  ray_num_right: 1
  ray_angle: 0.5
  ray_dx: 0.25
  ray_points_ahead: 5
  ray_points_behind: 0
  min_obs_h: -2.0
  max_obs_h: 1.5

  pose_w: 0.25
  vel_w: 0.05
  root_pos_w: 0.1
  root_vel_w: 0.0
  key_pos_w: 0.15
  body_pos_w: 0.25
  centre_vel_w: 0.2
  contact_weights: 0.0

  # The regulator manages the easy parts, so episodes are short and start before the hard ones.
  episode_length: 2.0
  root_pos_termination_dist: 0.35
  root_rot_termination_angle: 0.9
  rand_root_pos_offset_scale: 0.02
  min_motion_weight: 0.1
  failure_focus: 0.8

agent:
  agent_name: PPO
  model:
    actor_net: [640, 384]
    critic_net: [512, 256]
    activation: silu
    action_std: 0.08  # a learnt one shrinks to half, and finds less
    actor_std_type: FIXED
    action_gain: 0.15
  optimizer:
    type: SOAP
    learning_rate: 0.001
    weight_decay: 0.03
  discount: 0.97
  td_lambda: 0.85
  steps_per_iter: 16
  batch_size: 1
  update_epochs: 2
  target_kl: 0.02
  norm_obs_clip: 6.0
  max_grad_norm: 5.0
  action_reg_weight: 0.1
