# PARC's scale, networks and protocol, for a GPU and a cluster: weeks. Give it --data FOLDER.
output_dir: output/loop_paper
iterations: 4
motions: 500
starting_motions: 500
from_scratch: true
tracker_leg: 100000000
evaluation: {terrains: 100, candidates: 32, error_starts: 2048}

train_gen_config: paper
kin_gen_config: paper
train_tracker_config: paper
record_config: paper
