"""Thresholds are wide open here, so that nothing depends on how good the generator is."""

import json
import pickle
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from threadpoolctl import threadpool_info, threadpool_limits

from parc_lib.errors import InputError, ParcError
from parc_lib.formats.files import load_clip, save_clip, save_terrain
from parc_lib.generator.model import MotionGenerator, load_generator, save_generator
from parc_lib.generator.model_settings import ModelSettings
from parc_lib.generator.training import train_generator
from parc_lib.motion.scores import score_clip
from parc_lib.pipeline.kin_gen.batch import generate_motions
from parc_lib.pipeline.kin_gen.layout import clip_files
from parc_lib.pipeline.kin_gen.motions import finish_clip
from parc_lib.pipeline.kin_gen.selection import generation_settings, reason_to_reject
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.kin_gen.tasks import Sources, Task, draw_tasks
from parc_lib.pipeline.suite import make_trial
from parc_lib.synthesis.generate import default_sampling
from parc_lib.terrain.heightfield import Terrain
from tests.generator.tiny_runs import settings_for
from tests.motion.sample_clips import standing

FOLLOWING = {"mdm_batch_size": 2, "top_k": 1, "max_motion_length": 0.7, "prune": False}
EASY = {
    "output_dir": "out",
    "save_name": "m",
    "num_new_motions": 1,
    "boxes": {"num_boxes": 2, "min_box_h": 0.05, "max_box_h": 0.2},
    "mdm_path": FOLLOWING,
    "opt": {"num_iters": 2},
} | dict.fromkeys(("max_pen_loss", "max_contact_loss", "max_total_loss"), 1e9)


def easy(**changes):
    return KinGenSettings.parse(EASY | changes)


def clips_in(folder):
    files = Path(folder).rglob("*.pkl")
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def test_a_batch_has_parcs_layout_and_fields_and_stage_1_trains_on_it(parc, character):
    config = EASY | {"motion_id_offset": 7, "output_dir": "all/ignore/raw"}
    config |= {"mdm_path": FOLLOWING | {"top_k": 2}, "opt": {"output_dir": "all/b", "num_iters": 2}}
    Path("config.yaml").write_text(yaml.safe_dump(config))
    result = parc.json("kin-gen", "--config", "config.yaml", "--workers", 1)
    forms = ["ignore/raw/m_7_{}.pkl", "b/m_7_{}_opt.pkl", "b/flipped/m_7_{}_opt_flipped.pkl"]
    assert set(clips_in("all")) == {form.format(rank) for form in forms for rank in (0, 1)}
    assert (result["made"], len(result["files"])) == (1, 4)
    assert "total_loss" in Path("all/b/log/log_m_7_1.txt").read_text()

    raw, clip, flipped = (load_clip(Path("all", form.format(0))) for form in forms)
    assert (raw.origin.kind, clip.origin.kind) == ("generated", "refined")
    np.testing.assert_array_equal(flipped.path, clip.path * [1, -1, 1])
    np.testing.assert_array_equal(flipped.terrain.heights, clip.terrain.heights[:, ::-1])
    for file in result["files"]:
        _, ground, misc = map(pickle.loads, pickle.loads(Path(file).read_bytes()).values())
        clip = load_clip(file)
        scores = score_clip(clip, character)
        expected = 0.1 * (scores.penetration + scores.contact) + 100 * (not scores.reached)
        assert misc["loss"] == pytest.approx(expected, abs=0.05)
        assert misc["path_nodes"].shape[1] == 3
        for root, cells in zip(clip.root_pos, misc["hf_mask_inds"], strict=True):
            assert cells.dtype == np.int64
            assert abs(cells - clip.terrain.cell_at(root)).max(1).min() <= 1
        upper, lower = np.moveaxis(ground["hf_maxmin"], -1, 0)
        assert (lower <= ground["hf"]).all() and (ground["hf"] <= upper).all()

    summary = train_generator(settings_for({}, motion_lib_file="all"))
    assert np.isfinite([summary["loss"], summary["held_out_loss"]]).all()


def test_workers_and_interruptions_do_not_change_the_clips():
    settings = easy(num_new_motions=3)
    generate_motions(settings.changed(output_dir="two workers"), workers=2)

    def interrupt(share, note):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        generate_motions(settings, 1, interrupt)
    Path("out/flipped/m_1_0_opt_flipped.pkl").unlink()  # as if killed just before writing it
    finished = Path("out/m_0_0_opt.pkl").stat().st_mtime_ns
    assert generate_motions(settings, 1)["made"] == 2
    assert Path("out/m_0_0_opt.pkl").stat().st_mtime_ns == finished
    assert len(set(clips_in("out").values())) == 9
    assert clips_in("out") == clips_in("two workers")
    rows = Path("out/log/m_0/metrics.jsonl").read_text().splitlines()
    assert [json.loads(row)["motion_id"] for row in rows] == [0, 1, 2]


def test_a_motion_depends_on_its_id_and_the_seed_and_not_on_its_batch():
    terrains = easy(only_gen=True, num_new_motions=2)
    generate_motions(terrains, 1)
    generate_motions(terrains.changed(output_dir="later", motion_id_offset=1), 1)
    generate_motions(terrains.changed(output_dir="other", seed=1), 1)
    same, later, other = (clips_in(f)["m_1_terrain.pkl"] for f in ("out", "later", "other"))
    assert same == later != other
    assert generate_motions(terrains.changed(seed=1), 1)["made"] == 2
    assert clips_in("out")["m_1_terrain.pkl"] == other
    assert clips_in("out")["ignore/superseded/m_1_terrain.pkl"] == same


def test_a_lone_worker_in_this_process_has_one_thread_as_any_other():
    seen = set()

    def level_ground(rng):
        seen.update(pool["num_threads"] for pool in threadpool_info())
        return Terrain.flat((16, 16))

    with threadpool_limits(2):
        generate_motions(easy(only_gen=True), 1, sources=Sources(level_ground))
    assert seen == {1}


def test_without_refinement_the_raw_clips_are_the_result():
    result = generate_motions(easy(use_opt=False, save_format="npz"), 1)
    assert list(map(Path, result["files"])) == [
        Path("out/m_0_0.npz"),
        Path("out/flipped/m_0_0_flipped.npz"),
    ]
    assert load_clip("out/m_0_0.npz").origin.kind == "generated"


@pytest.mark.parametrize("removes", [True, False])
def test_hesitation_is_cut_from_the_refined_clip_only(character, removes):
    clip = standing(70)
    steps = np.where(abs(np.arange(70) - 35) < 12, 0, 0.05)
    clip = replace(clip, root_pos=clip.root_pos + np.outer(steps.cumsum(), [1, 0, 0]))
    clip = replace(clip, contacts=np.zeros((70, 15)))
    settings = easy(remove_hesitation=removes)
    (files,) = clip_files(settings, 0)
    finish_clip(clip, Task(clip.terrain, clip.root_pos[[0, -1]]), character, settings, files)
    assert load_clip(files.raw).num_frames == 70
    assert (load_clip(files.clip).num_frames < 60) == removes


@pytest.mark.parametrize("mode", ["BOXES", "PATHS", "STAIRS"])
def test_each_kind_of_terrain_gets_a_path_between_distant_cell_tops(mode):
    settings = KinGenSettings(procgen_mode=mode, new_terrain_dim_y=20)
    task = next(draw_tasks(settings, 0, np.random.default_rng(0), Counter()))
    ends = task.path[[0, -1]]
    assert task.terrain.shape == (16, 20) and np.ptp(task.terrain.heights) > 0
    assert np.linalg.norm(ends[0, :2] - ends[1, :2]) >= 5
    np.testing.assert_allclose(ends[:, 2], task.terrain.height_at(ends))


def test_file_terrains_take_turns_and_say_where_each_crop_lay():
    rng = np.random.default_rng(0)
    sources = [Terrain(rng.uniform(0, 0.1, (n, 30)), 0.5, (-3, 8)) for n in (30, 12)]
    save_terrain(sources[0], "maps/a.npz")
    save_clip(standing(terrain=sources[1]), "maps/b.pkl")
    Path("maps/list.yaml").write_text("terrains: [a.npz, maps/b.pkl]")
    from_files = {"procgen_mode": "FILE", "input_terrain_path": "maps/list.yaml"}
    generate_motions(easy(num_new_motions=2, simplify_terrain=False, **from_files), 1)
    for motion_id, source in enumerate(sources):
        clip = load_clip(f"out/m_{motion_id}_0_opt.pkl")
        there = clip.terrain.centres() + clip.extras["min_point_offset"]
        assert clip.terrain.shape == (min(16, source.shape[0]), 16)
        np.testing.assert_array_equal(clip.terrain.heights, source.height_at(there))


def test_thresholds_apply_after_weighting_and_an_unfinished_motion_fails(character):
    scores, settings = score_clip(standing(), character), KinGenSettings()
    assert reason_to_reject(replace(scores, penetration=79, contact=29), settings) is None
    assert "max_pen_loss" in reason_to_reject(replace(scores, penetration=81), settings)
    assert "max_contact_loss" in reason_to_reject(replace(scores, contact=31), settings)
    assert "goal" in reason_to_reject(replace(scores, goal_distance=1), settings)
    strict = settings.changed(max_total_loss=10)
    assert "max_total_loss" in reason_to_reject(replace(scores, penetration=79, contact=29), strict)


def test_it_gives_up_with_counts_where_no_candidate_can_pass():
    with pytest.raises(ParcError, match=r"None of 4 terrains.*8 candidates did not reach the goal"):
        generate_motions(easy(num_new_motions=50, max_attempts=2, max_total_loss=30), 1)
    assert not clips_in("out")


def test_it_gives_up_where_no_path_can_be_found(monkeypatch):
    monkeypatch.setattr("parc_lib.pipeline.kin_gen.tasks._MOST_PATHLESS", 5)
    with pytest.raises(ParcError, match=r"5 terrains had no path within astar\.max_cost"):
        generate_motions(easy(astar={"max_cost": 0.1}), 1)


def test_parcs_keys_set_the_generation_and_its_network_blends_as_in_parc(character):
    statistics = torch.zeros(15, 91), torch.ones(15, 91)
    save_generator(
        MotionGenerator(ModelSettings(d_model=8), character, *statistics), "m/model_1.ckpt"
    )
    following = {"next_node_lookahead": 7, "rewind_num_frames": 5, "max_motion_length": 10}
    settings = easy(mdm_path=following, first_heading_mode="random", mdm_model_path="m")
    found = generation_settings(settings, load_generator("m"), 0.4)
    blend = default_sampling(load_generator("m"), found.blend).cfg_scale
    assert (found.look_ahead, blend) == pytest.approx((2.8, 0.65))
    assert (found.rewind_frames, found.max_seconds, found.random_heading) == (5, 10, True)
    with pytest.raises(InputError, match=r"rewind_num_frames: model_1\.ckpt .* at most 11"):
        generate_motions(settings.changed(mdm_path={"rewind_num_frames": 12}), 1)
    assert not Path("out").exists()


def test_parcs_own_config_and_checkpoint_make_motions(parc, data):
    config = yaml.safe_load((data / "parc/configs/parc_2_kin_gen_default.yaml").read_text())
    config |= {key: EASY[key] for key in EASY if key.startswith(("max_", "num_"))}
    config["input_terrain_path"] = str(data / "parc/clips/TEASER_TERRAIN.pkl")
    config["mdm_path"] |= FOLLOWING
    config["opt"] |= {"num_iters": 2, "use_wandb": False}
    Path("config.yaml").write_text(yaml.safe_dump(config))
    flags = "--model", data / "parc/expected", "--out", "out"
    assert parc.json("kin-gen", "--config", "config.yaml", *flags)["made"] == 1
    origin = load_clip("out/BOXES_458_0_opt.pkl").origin
    assert origin.model.startswith("random_generator.ckpt")
    assert origin.settings["sampling"]["cfg_scale"] == 0.65


def test_wandb_gets_each_motions_scores():
    wandb = pytest.importorskip("wandb")
    try:
        result = generate_motions(easy(opt={"num_iters": 2, "use_wandb": True}), 1)
    finally:
        wandb.teardown()
    (record,) = Path(result["run"]).glob("wandb/offline-run-*/*.wandb")
    assert repr(load_clip(result["files"][0]).scores["jerk"]).encode() in record.read_bytes()


def test_suites_come_in_turn_and_are_not_the_courses_that_are_tested_on():
    settings = easy(procgen_mode="SUITES", suites=["beyond", "straight", "beyond"])
    rngs = (np.random.default_rng([0, number]).spawn(2)[0] for number in range(5))
    tasks = [next(draw_tasks(settings, n, rng, Counter())) for n, rng in enumerate(rngs)]
    gap, flat, _, wall, kerb = (np.unique(task.terrain.heights) for task in tasks)
    assert (list(gap), list(flat), list(kerb)) == ([-3, 0], [0], pytest.approx([0, 0.3]))
    assert wall[0] == 0 and 2.2 < wall[1] < 2.6
    tested = [make_trial("beyond", number).path for number in range(9)]
    assert not any(np.array_equal(task.path, path) for task in tasks for path in tested)


def test_a_batch_without_mirror_images_is_whole_and_can_gain_them():
    summary = generate_motions(easy(mirror=False), 1)
    assert summary["files"] == [str(Path("out/m_0_0_opt.pkl"))] and not Path("out/flipped").exists()
    assert generate_motions(easy(mirror=False), 1)["made"] == 0
    assert len(generate_motions(easy(), 1)["files"]) == 2
