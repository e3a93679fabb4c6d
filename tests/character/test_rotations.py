import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation, Slerp

from parc_lib.character import rotations as r

AWKWARD = [[0, 0, 0], [1e-7, 0, 0], [0, 2e-4, 0], *np.pi * np.eye(3), [0, -np.pi / 2, 0]]
A = Rotation.concatenate([Rotation.from_rotvec(AWKWARD), Rotation.random(50, rng=0)])
B = Rotation.random(len(A), rng=1)
VECTORS = np.random.default_rng(2).normal(size=(len(A), 3))

OF_A_QUATERNION = {
    "to_exp_map": r.to_exp_map,
    "exp_map_round_trip": lambda q: r.from_exp_map(r.to_exp_map(q)),
    "matrix_round_trip": lambda q: r.from_matrix(r.to_matrix(q)),
    "6d_round_trip": lambda q: r.from_6d(r.to_6d(q)),
    "heading": lambda q: r.about_z(r.heading(q)),
    "angle_to_itself": lambda q: r.squared_angle_between(q, q),
    "angle_to_its_square": lambda q: r.squared_angle_between(q, r.multiply(q, q)),
    "slerp": lambda q: r.slerp(q, r.multiply(q, q), 0.3),
    "rotate": lambda q: r.rotate(q, r.normalise(q[..., :3]) + 1),
}


def assert_same_turn(quaternions, expected):
    assert_allclose(np.linalg.norm(quaternions, axis=-1), 1, atol=1e-9)
    assert_allclose((Rotation.from_quat(quaternions) * expected.inv()).magnitude(), 0, atol=1e-7)


def test_products_inverses_and_rotated_vectors_match_scipy():
    assert_same_turn(r.multiply(A.as_quat(), B.as_quat()), A * B)
    assert_same_turn(r.inverse(A.as_quat()), A.inv())
    assert_allclose(r.rotate(A.as_quat(), VECTORS), A.apply(VECTORS), atol=1e-12)


def test_conversions_match_scipy():
    assert_same_turn(r.from_exp_map(A.as_rotvec()), A)
    assert_same_turn(r.from_matrix(A.as_matrix()), A)
    assert_same_turn(r.from_6d(np.hstack([A.apply([3, 0, 0]), A.apply([0.2, 0, 1])])), A)
    assert_allclose(r.to_exp_map(A.as_quat()), A.as_rotvec(), atol=1e-9)
    assert_allclose(r.to_exp_map(-B.as_quat()), B.as_rotvec(), atol=1e-9)
    assert_allclose(r.to_matrix(A.as_quat()), A.as_matrix(), atol=1e-12)


def test_angles_and_slerp_take_the_short_way_as_scipy_does():
    squared = r.squared_angle_between(A.as_quat(), -B.as_quat())
    assert_allclose(squared, (A.inv() * B).magnitude() ** 2)
    expected = [Slerp([0, 1], Rotation.concatenate(pair))(0.3) for pair in zip(A, B, strict=True)]
    assert_same_turn(r.slerp(A.as_quat(), -B.as_quat(), 0.3), Rotation.concatenate(expected))


def test_heading_is_the_yaw_of_the_x_axis():
    assert_allclose(r.heading(B.as_quat()), B.as_euler("ZYX")[:, 0])
    assert_same_turn(r.about_z(np.array(2.0)), Rotation.from_euler("z", 2))


@pytest.mark.parametrize("function", OF_A_QUATERNION.values(), ids=OF_A_QUATERNION)
def test_torch_gives_what_numpy_gives(function):
    assert_allclose(function(torch.tensor(A.as_quat())).numpy(), function(A.as_quat()), atol=1e-9)


@pytest.mark.parametrize("function", OF_A_QUATERNION.values(), ids=OF_A_QUATERNION)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_values_and_gradients_are_finite_at_0_and_180_degrees(function, dtype):
    vectors = torch.tensor(np.array(AWKWARD), dtype=dtype, requires_grad=True)
    exact = torch.eye(4, dtype=dtype, requires_grad=True)
    values = function(torch.cat([r.from_exp_map(vectors), exact]))
    values.sum().backward()
    assert all(array.isfinite().all() for array in (values, vectors.grad, exact.grad))


def test_the_gradient_at_0_is_the_true_one():
    zero = torch.zeros(3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(r.from_exp_map, zero)
    assert torch.autograd.gradcheck(lambda v: r.to_exp_map(r.from_exp_map(v)), zero)
