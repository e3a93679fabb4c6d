# PARC's full-size network (2,177,307 parameters) and recipe: five million steps, meant for a GPU.
# Keys left out have PARC's values too; --check prints them all. Give it clips with --data FOLDER.
output_dir: output/train_gen_paper
device: cuda:0

architecture: paper
d_model: 256
d_hid: 256
num_heads: 8
num_layers: 4
sequence_duration: 0.5

batch_size: 64
lr: 1.0e-5
iters_per_epoch: 50
epochs: 100000
epochs_per_checkpoint: 2500
