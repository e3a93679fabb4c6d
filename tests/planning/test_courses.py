import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.planning.astar import plan_path
from parc_lib.planning.courses import load_course, preset_courses

# The ground that a route passes over, from start to goal.
LEVELS = {
    "showcase": [0, 0.3, 0, 0.6, 0, 0.2, 0.4, 0.6, 0.8, 1, 0],
    "rooftop": [0, 0.9, 0, -3, 0, 2, 1],
    "flat": [0],
    "kerb": [0, 0.3],
    "platform": [0, 0.6, 0],
    "drop": [1, 0],
    "stairs-up": [0, 0.2, 0.4, 0.6, 0.8, 1, 1.2],
    "stairs-down": [1.2, 1, 0.8, 0.6, 0.4, 0.2, 0],
    "slalom": [0],
    "gaps": [0, -3, 0, -3, 0],
    "hurdles": [0, 0.8, 0, 0.8, 0],
    "ledge": [0, 1],
    "wall": [0, 2],
}


def test_presets_come_in_their_order_with_the_showcase_first():
    assert [course.name for course in preset_courses()] == list(LEVELS)


@pytest.mark.parametrize("name", LEVELS)
def test_a_route_crosses_every_obstacle_whatever_the_seed(name):
    course = load_course(name)
    for seed in range(20):
        nodes = plan_path(course.terrain, course.waypoints, seed=seed).nodes
        fine = np.linspace(nodes[:-1], nodes[1:], 10, axis=1).reshape(-1, 3)
        ground = course.terrain.height_at(fine)
        levels = ground[np.flatnonzero(np.diff(ground, prepend=np.inf))]
        assert levels == pytest.approx(LEVELS[name], abs=1e-6), seed


@pytest.mark.parametrize("name", LEVELS)
def test_a_course_has_3_m_of_run_up_and_2_m_after(name):
    course = load_course(name)
    for end, room in ((course.waypoints[0], 3), (course.waypoints[-1], 2)):
        nodes = plan_path(course.terrain, course.waypoints).nodes
        near = nodes[np.linalg.norm(nodes[:, :2] - end, axis=1) <= room]
        assert np.ptp(near[:, 2]) == 0


COURSE = "title: Mine\nsize: [1.5, 1]\ncell_size: 0.5\nwaypoints: [[0, 0], [1.5, 1]]\n"


def test_a_course_file_places_its_blocks_in_order(tmp_path):
    blocks = "blocks: [{height: 1, rise: [0.5, 0]}, {x: [0.5, 1], y: [0.5, 1], height: -2}]"
    (tmp_path / "mine.yaml").write_text(COURSE + blocks)
    terrain = load_course(tmp_path / "mine.yaml").terrain
    assert terrain.heights.tolist() == [[1, 1], [1.5, -2], [2, 2]]
    assert np.array(terrain.extent).tolist() == [[0, 0], [1.5, 1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (COURSE + "blocks: [{x: [5, 6], height: 1}]", "Block 1 covers the centre of no cell"),
        (COURSE + "blocks: [{hieght: 1}]", "nearest known one is 'height'"),
        (COURSE.replace("[0, 0]", "[9, 0]"), r"\(9, 0\) is off the terrain"),
        (COURSE.replace("size: [1.5, 1]", "size: [1.0e+9, 1.0e+9]"), "cell limit"),
    ],
)
def test_a_faulty_course_file_is_named_with_the_cause(tmp_path, text, cause):
    (tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(InputError, match=f"(?s)mine.yaml.*{cause}"):
        load_course(tmp_path / "mine.yaml")


def test_an_unknown_course_lists_the_known_ones():
    with pytest.raises(InputError, match=r"no course 'maze'.*kerb"):
        load_course("maze")
