import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from parc_lib.formats.files import load_clip, load_terrain, save_clip, save_terrain
from parc_lib.terrain.heightfield import Terrain
from tests.motion.sample_clips import standing


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "parc_lib.cli", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "fit-terrain" in result.stdout
    assert not any(name in result.stderr for name in ("numpy", "pydantic", "torch", "numba"))


@pytest.mark.parametrize("kind", ["flat", "boxes", "paths", "stairs"])
def test_a_new_terrain_is_32_cells_of_40_cm_from_the_origin(parc, kind):
    parc.json("terrain", kind, "--out", "mes données/[red]é.pkl")
    info = parc.json("info", "mes données/[red]é.pkl")
    assert (info["frames"], info["fps"], info["terrain_shape"]) == (0, None, [32, 32])
    assert "[red]é.pkl" in parc.text("info", "mes données/[red]é.pkl")
    terrain = load_terrain("mes données/[red]é.pkl")
    assert (terrain.cell_size, terrain.origin) == (0.4, (0, 0))
    assert terrain.heights.any() == (kind != "flat")


def test_terrain_takes_a_seed_a_size_and_settings(parc):
    Path("config.yaml").write_text("dx: 0.4\nboxes: {min_box_h: 1, max_box_h: 1, num_boxes: 2}")
    flags = "--size", "20,24", "--cell-size", 0.2, "--config", "config.yaml", "--simplify"
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        parc.json("terrain", "boxes", *flags, "--seed", seed, "--out", f"{name}.npz")
    a, b, c = (load_terrain(f"{name}.npz").heights for name in "abc")
    assert a.tolist() == b.tolist() != c.tolist()
    assert (a.shape, set(a.flat)) == ((20, 24), {0, 1})
    assert (a[::2] == a[1::2]).all()


def test_convert_resamples_mirrors_and_labels(parc):
    save_clip(standing(31), "in.npz")
    parc.json("convert", "in.npz", "out.pkl", "--fps", 60, "--mirror", "--label-contacts")
    info, clip = parc.json("info", "out.pkl"), load_clip("out.pkl")
    assert (info["frames"], info["fps"], info["format"]) == (61, 60, "parc")
    assert (clip.root_pos[0, 1], clip.contacts.sum()) == (-2, 2 * 61)


def test_convert_takes_a_terrain_alone(parc):
    save_terrain(Terrain(np.array([[1, 2]])), "in.pkl")
    parc.json("convert", "in.pkl", "out.npz", "--mirror")
    assert load_terrain("out.npz").heights.tolist() == [[2, 1]]


def test_plan_takes_negative_points_several_vias_and_settings(parc):
    save_terrain(Terrain(np.zeros((9, 9)), 1.0, (-4, -4)), "ground.npz")
    Path("astar.yaml").write_text("uniform_cost_max: 0")
    points = "--start", "-1,-2", "--via", "-1, 0", "--via=-3,0", "--goal", "-3,1"
    result = parc.json("plan", "ground.npz", *points, "--astar", "astar.yaml")
    assert result["nodes"] == [
        [x, y, 0] for x, y in [(-1, -2), (-1, -1), (-1, 0), (-2, 0), (-3, 0), (-3, 1)]
    ]
    assert result["cost"] == 5


def test_a_preset_course_prints_the_flags_that_cross_it(parc):
    assert parc.json("course")["courses"][0]["name"] == "showcase"
    printed = parc.text("course", "gaps", "--out", "gaps.npz")
    flags = printed[printed.index("--start") :].splitlines()[0].split()
    assert parc.text("plan", "gaps.npz", *flags).count("take-off") == 2


def test_score_labels_an_unlabelled_clip_and_takes_another_terrain(parc):
    save_clip(standing(lift=0.02), "clip.npz")
    save_terrain(Terrain.flat(height=0.32), "high.npz")
    own, other = (
        parc.json("score", "clip.npz"),
        parc.json("score", "clip.npz", "--terrain", "high.npz"),
    )
    assert (own["penetration"], own["clean"]) == (0, True)
    assert own["contact"] == pytest.approx(2 * 10 * 0.021, rel=0.05)
    assert list(other["faults"]) == ["max_depth"]
    assert "30 cm into the terrain" in parc.text("score", "clip.npz", "--terrain", "high.npz")


def test_fit_terrain_puts_ground_under_the_feet(parc):
    save_clip(standing(30, lift=0.6, terrain=None), "clip.npz")
    assert parc.json("info", "clip.npz")["terrain_shape"] is None
    parc.json("fit-terrain", "clip.npz", "--gaps", "--out", "fitted.pkl")
    assert load_terrain("fitted.pkl").height_at((2, 2.08)) == pytest.approx(0.6, abs=0.03)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("info [/bold]missing.npz", "[/bold]missing.npz: No such file"),
        ("convert bare.npz out.c3d", "should end in .npz or .pkl"),
        ("convert bare.npz out.fbx", "needs --rig"),
        ("convert bare.npz out.npz --fps 0", "fps must be above 0"),
        ("convert cliff.npz out.npz --fps 60", "no motion"),
        ("convert bare.npz bare.npz/out.npz", "Cannot write"),
        ("terrain hills --out out.npz", "hills"),
        ("terrain flat --out out.npz --size 99999,99999", "cell limit"),
        ("terrain flat --out out.npz --size big", "--size"),
        ("terrain paths --out out.npz --cell-size 0", "cell size"),
        ("terrain boxes --out out.npz --seed -1", "--seed"),
        ("course maze", "no course 'maze'"),
        ("score bare.npz", "--terrain"),
        ("refine bare.npz --out bare.npz/out.npz", "--out: cannot write"),
        ("fit-terrain cliff.npz --out out.npz", "no motion"),
        ("plan bare.npz --start 0,0 --goal 1,1", "no terrain"),
        ("plan cliff.npz --start 0,0", "--goal"),
        ("plan cliff.npz --start 0;0 --goal 0,0", "--start should be X,Y"),
        ("plan cliff.npz --start 0,0 --goal nan,0", "--goal should be X,Y"),
        ("plan cliff.npz --start 0,0 --goal 9,0", "off the terrain"),
        ("plan cliff.npz --start 0,0 --goal 0.4,0", "3.00 m above every reachable"),
        ("plan cliff.npz --start 0,0 --goal 0,0 --astar none.yaml", "none.yaml"),
        ("generate cliff.npz --start 0,0 --goal 0,0 --out bare.npz", "--out: cannot write"),
        ("generate cliff.npz --start 0,0 --goal 0,0 --out out --candidates 9999", "--candidates"),
    ],
)
def test_a_failure_names_its_cause_and_writes_nothing(parc, command, cause):
    save_clip(standing(terrain=None), "bare.npz")
    save_terrain(Terrain(np.array([[0], [3]])), "cliff.npz")
    assert cause in parc.error(*command.split())
    assert sorted(path.name for path in Path().iterdir()) == ["bare.npz", "cliff.npz"]


def test_parcs_own_clip_and_config_work_from_the_command_line(parc, data):
    clip, config = "clips/civilization.pkl", "configs/parc_2_kin_gen_default.yaml"
    clip, config = data / "parc" / clip, data / "parc" / config
    info = parc.json("info", clip)
    assert (info["frames"], info["fps"], info["terrain_shape"]) == (254, 30, [50, 50])
    expected = json.loads((data / "parc" / "expected" / "scores.json").read_text())["civilization"]
    assert parc.json("score", clip)["contact"] == pytest.approx(expected["contact"], rel=0.02)
    start, goal = load_clip(clip).path[[0, -1]]
    points = "--start", f"{start[0]},{start[1]}", "--goal", f"{goal[0]},{goal[1]}"
    nodes = parc.json("plan", clip, *points, "--astar", config)["nodes"]
    np.testing.assert_allclose(nodes[-1], goal, atol=1e-4)
