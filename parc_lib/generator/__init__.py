"""The motion diffusion model: features, network, diffusion and training."""
