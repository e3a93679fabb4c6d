"""The training loss: PARC's terms in physical units, and a few of our own.

A term is summed over a window's frames and averaged over the batch. One with weight 0 is skipped.
"""

from collections.abc import Callable
from functools import cached_property

import torch
from torch import Tensor

from parc_lib.character import rotations
from parc_lib.character.poses import Poses
from parc_lib.generator.body_frames import body_frames
from parc_lib.generator.footing import Footing
from parc_lib.generator.model import MotionGenerator
from parc_lib.generator.settings import LossFunction, LossSettings
from parc_lib.generator.windows import Batch
from parc_lib.motion.flights import GRAVITY

_HUBER = 0.03
_ENOUGH_TRAVEL = 0.1  # m
_NEED_KINEMATICS = {"body_pos", "body_rot", "body_vel", "body_pos_consistency"}
_NEED_KINEMATICS |= {"contact_pos", "contact_vel", "centre_acc", "flight", "touch"}


class _Errors:
    """Each public method gives one term's errors, (windows, ...), and is named as its weight is."""

    def __init__(
        self,
        model: MotionGenerator,
        batch: Batch,
        clean: Tensor,
        output: Tensor,
        drafts: list[Tensor],
    ) -> None:
        self._model, self._batch, self._clean = model, batch, clean
        self._output, self._drafts = output, drafts
        self._fps = model.settings.sequence_fps
        self._features = output * model.std + model.mean
        self._true: Poses = batch.poses.map(output.new_tensor)
        self._true_pos = output.new_tensor(batch.body_pos)

    @cached_property
    def _poses(self) -> Poses:
        return self._model.layout.decode(self._features)

    @cached_property
    def _frames(self) -> tuple[Tensor, Tensor]:
        layout, features = self._model.layout, self._features
        pose = layout.root_pos(features), layout.root_rot(features), layout.dofs(features)
        return body_frames(layout.character, *pose)

    @cached_property
    def _body_errors(self) -> tuple[Tensor, Tensor]:
        errors = self._frames[0] - self._true_pos
        return errors, errors.diff(dim=1) * self._fps

    @cached_property
    def _footing(self) -> Footing:
        model, heightmap = self._model, self._output.new_tensor(self._batch.heightmap)
        return Footing(model.character, *self._frames, heightmap, model.settings.heightmap)

    def _acceleration(self, track: Tensor) -> Tensor:
        """Over the five frames that `unexplained` looks at."""
        return (track[:, 4:] - 2 * track[:, 2:-2] + track[:, :-4]) * (self._fps / 2) ** 2

    def _turn(self, a: Tensor, b: Tensor) -> Tensor:
        return rotations.to_exp_map(rotations.multiply(b, rotations.inverse(a)))

    def _spin(self, q: Tensor) -> Tensor:
        return self._turn(q[:, :-1], q[:, 1:]) * self._fps

    def _position_features_against(self, body_pos: Tensor) -> Tensor:
        layout = self._model.layout
        parts = [
            layout.positions(self._features, name) - body_pos[:, :, bodies]
            for name, bodies in layout.position_bodies.items()
        ]
        return torch.cat(parts, dim=2) if parts else 0 * self._output

    def features(self) -> Tensor:
        return self._output - self._clean

    def drafts(self) -> Tensor:
        if not self._drafts:
            return 0 * self._output
        return (
            torch.stack(self._drafts, 2)
            - self._clean[:, :, None, self._model.network.point_columns]
        )

    def simple_root_pos(self) -> Tensor:
        return self._model.layout.root_pos(self._features) - self._true.root_pos

    def simple_root_rot(self) -> Tensor:
        return self._turn(self._true.root_rot, self._poses.root_rot)

    def simple_joint_rot(self) -> Tensor:
        return self._turn(self._true.joint_rot, self._poses.joint_rot)

    def simple_contacts(self) -> Tensor:
        is_predicted = "CONTACTS" in self._model.layout.slices
        return (self._model.layout.contacts(self._features) - self._true.contacts) * is_predicted

    def simple_body_pos(self) -> Tensor:
        return self._position_features_against(self._true_pos)

    def vel_root_pos(self) -> Tensor:
        return self.simple_root_pos().diff(dim=1) * self._fps

    def vel_root_rot(self) -> Tensor:
        return self._spin(self._poses.root_rot) - self._spin(self._true.root_rot)

    def vel_joint_rot(self) -> Tensor:
        return self._spin(self._poses.joint_rot) - self._spin(self._true.joint_rot)

    def body_pos(self) -> Tensor:
        return self._body_errors[0]

    def body_rot(self) -> Tensor:
        true, own = (poses.bodies(self._model.character)[1] for poses in (self._true, self._poses))
        return self._turn(true, own)

    def body_vel(self) -> Tensor:
        return self._body_errors[1]

    def body_pos_consistency(self) -> Tensor:
        return self._position_features_against(self._frames[0])

    def contact_pos(self) -> Tensor:
        return self.body_pos() * self._true.contacts[..., None]

    def contact_vel(self) -> Tensor:
        planted = torch.minimum(self._true.contacts[:, 1:], self._true.contacts[:, :-1])
        return self.body_vel() * planted[..., None]

    def centre_acc(self) -> Tensor:
        character = self._model.character
        shares = self._output.new_tensor(character.masses / character.mass)
        return self._acceleration(shares @ self.body_pos())

    def flight(self) -> Tensor:
        """Against gravity, whatever the clip did."""
        character, (pos, axes) = self._model.character, self._frames
        shares = pos.new_tensor(character.masses / character.mass)
        moments = shares[:, None] * pos.new_tensor(character.mass_centres)
        centre = shares @ pos + axes.transpose(2, 3).flatten(3) @ moments.flatten()
        is_free = self._true.contacts.amax(-1).unfold(1, 5, 1).amax(-1) < 0.5
        return (self._acceleration(centre) + pos.new_tensor([0, 0, GRAVITY])) * is_free[..., None]

    def hf(self) -> Tensor:
        return self._footing.depths() * 0.5**0.5

    def touch(self) -> Tensor:
        """Without this, `hf` teaches hovering."""
        character, said = self._model.character, self._model.layout.contacts(self._features)
        limbs = list(character.feet + character.own_hands)
        is_held = torch.minimum(self._true.contacts, said.detach())[..., limbs] > 0.5
        return self._footing.gaps(limbs, is_held)

    def target(self) -> Tensor:
        root = self._poses.root_pos[..., :2]
        travel = root[:, -1] - root[:, self._model.settings.num_prev_states - 1]
        return (-(travel * root.new_tensor(self._batch.target)).sum(-1)).clamp(min=-_ENOUGH_TRAVEL)


def _total(errors: Tensor, function: LossFunction, late_share: float) -> Tensor:
    """Only the start of a window is kept, and its end is mostly a guess."""
    by_frame = errors.square().flatten(2).sum(2)
    lateness = torch.linspace(-0.5, 1, by_frame.shape[1]).clamp(min=0).to(errors)
    squared = by_frame @ late_share**lateness
    return (squared if function == "squared_l2" else (squared + _HUBER**2).sqrt() - _HUBER).mean()


def active_weights(settings: LossSettings) -> dict[str, float]:
    switches = dict.fromkeys(_NEED_KINEMATICS, settings.use_pos_loss)
    switches |= {"hf": settings.use_hf_collision_loss, "target": settings.use_target_loss}
    names = [key.removeprefix("w_") for key in LossSettings.model_fields if key.startswith("w_")]
    weights = {name: getattr(settings, f"w_{name}") for name in names if switches.get(name, True)}
    return {name: weight for name, weight in weights.items() if weight > 0}


def loss_terms(
    model: MotionGenerator,
    batch: Batch,
    clean: Tensor,
    prediction: tuple[Tensor, list[Tensor]],
    weights: dict[str, float],
    function: LossFunction,
    late_share: float = 1.0,
) -> dict[str, Tensor]:
    """Each weighted term of a network's prediction for the standardised window `clean`."""
    errors = _Errors(model, batch, clean, *prediction)
    terms = {}
    for name, weight in weights.items():
        term: Callable[[], Tensor] = getattr(errors, name)
        terms[name] = weight * (
            term().mean() if name == "target" else _total(term(), function, late_share)
        )
    return terms
