# PARC's observations, rewards, networks and recipe: ten billion samples, meant for a large machine.
# Keys left out have PARC's values too; --check prints them all. Give it clips with --data FOLDER.
output_dir: output/train_tracker_paper
device: cuda:0
num_envs: 2048
max_samples: 10000000000

env:
  observation: parc
  actions: absolute
  failure_focus: 0.0
  clip_end_is_final: true

agent:
  agent_name: PPO
  model:
    actor_net: [2048, 1024, 512]
    critic_net: [2048, 1024, 512]
  optimizer:
    type: SGD
    learning_rate: 5.0e-5
  highest_value: 100.0
  critic_loss_limit: 20.0
