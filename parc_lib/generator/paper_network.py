"""PARC's network: a transformer over the noise level, terrain patches, target and frames."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from parc_lib.generator.conditions import Conditions
from parc_lib.generator.features import FeatureLayout
from parc_lib.generator.model_settings import ModelSettings

_CONVOLUTIONS = ((1, 32, 5), (32, 32, 5), (32, 32, 5), (32, 64, 4))  # inputs, outputs, side
_PATCHES, _PATCH_SIZE = 64, 64 * 2 * 2


def _sinusoids(count: int, width: int) -> Tensor:
    angles = torch.arange(count)[:, None] * 10_000 ** -(torch.arange(0, width, 2) / width)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


def _mlp(widths: list[int]) -> nn.Module:
    """Three modules a layer, which numbers the weights as PARC's files do."""
    modules: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        modules += [nn.Linear(inputs, outputs), nn.SiLU(), nn.Identity()]
    return nn.Sequential(*modules[:-2])


class PaperNetwork(nn.Module):
    positions: Tensor
    levels: Tensor

    def __init__(self, settings: ModelSettings, layout: FeatureLayout) -> None:
        super().__init__()
        width, dropout = settings.d_model, settings.dropout
        self.has_heightmap, self.has_target = settings.use_heightmap_obs, settings.use_target_obs
        # In PARC's order, by which its files number the optimiser's state.
        if self.has_heightmap:
            steps = [(nn.Conv2d(*sizes), nn.LeakyReLU()) for sizes in _CONVOLUTIONS]
            self.convolutions = nn.Sequential(*(module for step in steps for module in step))
            self.read_patches = nn.Linear(_PATCH_SIZE, width)
        if self.has_target:
            self.read_target = _mlp([2, *settings.target_mlp_layers, width])
        self.history_is_clean = nn.Embedding(2, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(
                width, settings.num_heads, settings.d_hid, dropout, "gelu", batch_first=True
            )
            for _ in range(settings.num_layers)
        )
        self.write_frames = _mlp([width, *settings.out_mlp_layers, layout.size])
        self.read_level = nn.Sequential(nn.Linear(width, width), nn.SiLU(), nn.Linear(width, width))
        self.read_frames = _mlp([layout.size, *settings.in_mlp_layers, width])
        tokens = 2 + _PATCHES * self.has_heightmap + self.has_target + settings.window_frames
        for name, count in (("positions", tokens), ("levels", settings.diffusion_timesteps)):
            self.register_buffer(name, _sinusoids(count, width), persistent=False)

    def forward(
        self, noisy: Tensor, level: Tensor, given: Conditions
    ) -> tuple[Tensor, list[Tensor]]:
        """The clean window, standardised. This network makes no drafts."""
        count, always = given.history.shape[1], torch.ones_like(given.sees_history)
        history = torch.where(given.history_clean[:, None, None], given.history, noisy[:, :count])
        groups = [(self.read_level(self.levels[level])[:, None], always)]
        if self.has_heightmap:
            patches = functional.unfold(self.convolutions(given.heightmap[:, None]), 2, stride=2)
            groups.append((self.read_patches(patches.mT), given.sees_heightmap))
        if self.has_target:
            groups.append((self.read_target(given.target)[:, None], given.sees_target))
        groups = [(tokens * seen[:, None, None], seen) for tokens, seen in groups]
        groups += [
            (self.history_is_clean(given.history_clean.long())[:, None], always),
            (self.read_frames(history), given.sees_history),
            (self.read_frames(noisy[:, count:]), always),
        ]
        tokens = torch.cat([part.float() for part, _ in groups], dim=1) + self.positions
        hidden = ~torch.cat([seen[:, None].expand(part.shape[:2]) for part, seen in groups], dim=1)
        for layer in self.layers:
            tokens = layer(tokens, src_key_padding_mask=hidden)
        with torch.autocast(tokens.device.type, enabled=False):  # bfloat16 would show as jitter
            return self.write_frames(tokens[:, -noisy.shape[1] :].float()), []
