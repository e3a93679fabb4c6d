"""Takes the place of Isaac Gym under PARC's real scripts. A character stays where it is put."""

import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import numpy as np
import torch

DOFS = 28
BODIES = ["pelvis", "torso", "head"]
BODIES += [f"{s}_{b}" for s in ("right", "left") for b in ("upper_arm", "lower_arm", "hand")]
BODIES += [f"{s}_{b}" for s in ("right", "left") for b in ("thigh", "shin", "foot")]


class Gym:
    envs = 0

    def __getattr__(self, name):
        return lambda *_: ()

    def create_env(self, *_):
        self.envs += 1

    def create_actor(self, *_):
        return 0

    def prepare_sim(self, _):
        self.roots = torch.zeros(self.envs, 13)
        self.bodies = torch.zeros(self.envs, len(BODIES), 13)

    def refresh_rigid_body_state_tensor(self, _):
        self.bodies[:] = self.roots[:, None]

    def acquire_actor_root_state_tensor(self, _):
        return self.roots

    def acquire_rigid_body_state_tensor(self, _):
        return self.bodies.view(-1, 13)

    def acquire_dof_state_tensor(self, _):
        return torch.zeros(self.envs * DOFS, 2)

    def acquire_net_contact_force_tensor(self, _):
        return torch.zeros(self.envs * len(BODIES), 3)

    def get_actor_dof_properties(self, *_):
        return {"lower": np.full(DOFS, -2.0), "upper": np.full(DOFS, 2.0)}

    get_asset_dof_properties = get_actor_dof_properties

    def get_actor_dof_count(self, *_):
        return DOFS

    def get_actor_rigid_body_count(self, *_):
        return len(BODIES)

    def get_actor_rigid_body_properties(self, *_):
        return [SimpleNamespace(mass=3.0)] * len(BODIES)

    def find_actor_rigid_body_handle(self, _env, _actor, name):
        return BODIES.index(name)


gymapi, gymutil = MagicMock(acquire_gym=Gym), MagicMock()
gymtorch = SimpleNamespace(wrap_tensor=lambda same: same, unwrap_tensor=lambda same: same)
sys.modules.update({f"isaacgym.{n}": globals()[n] for n in ("gymapi", "gymutil", "gymtorch")})
