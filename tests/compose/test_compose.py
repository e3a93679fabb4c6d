import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from parc_lib.cli.main import main
from parc_lib.compose.composer import Composer
from parc_lib.compose.settings import ComposeSettings
from parc_lib.compose.takes import Takes, sort_take
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip, save_clip
from parc_lib.generator.model import load_generator
from parc_lib.motion.editing import trim
from parc_lib.motion.recognition import find_moves
from parc_lib.motion.scores import score_clip
from parc_lib.pipeline.compose import compose_dataset
from parc_lib.storage.shipped import PRESETS
from tests.cases import COURSES
from tests.motion.sample_clips import standing

PLATFORM = Path("tests/cases/platform_run.npz").absolute()


def save_hop_up(file):
    save_clip(trim(load_clip(PLATFORM), 0, 54), file)


def sorted_takes(files, character):
    takes = Takes()
    for file in files:
        takes.add(sort_take(load_clip(file), character, file.stem))
    return takes


def test_one_real_vault_becomes_possible_vaults_over_other_obstacles(data, character):
    files = sorted((data / "parkour").glob("running/*run0[0-3].pkl"))
    takes = sorted_takes([*files, data / "parkour/vaulting/humanoid_dash_vault01.pkl"], character)
    takes.passages[:] = [one for one in takes.passages if one.name != "run"]
    composer, heights = Composer(takes, character), []
    for seed in range(2):
        for _, clip in composer.course(np.random.default_rng(seed)):
            assert score_clip(clip, character).faults() == {}
            hands = clip.body_poses(character)[0][:, character.hands[0]]
            for name, first, last in find_moves(clip, character):
                assert name == "dash_vault"
                ground = clip.terrain.height_at(hands[first : last + 1])
                heights.append(ground.max() - clip.terrain.height_at(clip.root_pos[first]))
    assert len(heights) >= 4 and np.ptp(heights) > 0.2


def test_lessons_from_real_mocap_stay_on_the_floor_and_get_ups_end_standing(data, character):
    files = [data / "accad" / f"Male1_{name}.bvh" for name in ("A1_Stand", "B1_StandToWalk")]
    composer = Composer(
        sorted_takes([*files, min(data.glob("mimickit/*getup*"))], character), character
    )
    seeds = (3, 2, 0)  # one of each kind
    made = [one for seed in seeds for one in composer.level_lesson(np.random.default_rng(seed))]
    assert {name for name, _ in made} >= {"locomotion", "reaching_right_hand", "resting", "rising"}
    for name, clip in made:
        assert score_clip(clip, character).max_depth < 0.08, name
        assert name != "rising" or clip.root_pos[-1, 2] > 0.8


def test_a_set_is_made_from_its_seed_and_a_users_move_keeps_its_name(tmp_path, character, capsys):
    save_hop_up(tmp_path / "mocap/hop_up/take.npz")
    shutil.copy(COURSES / "slalom.npz", tmp_path / "mocap")
    flags = ["--minutes", "0.34", "--name", "hop_up", "--workers", "1", "--json"]
    with pytest.raises(SystemExit, match="0"):
        main(["compose", str(tmp_path / "mocap"), "--out", str(tmp_path / "set"), *flags])
    report, files = json.loads(capsys.readouterr().out), sorted(tmp_path.glob("set/*/*.npz"))
    assert report["clips"] == len(files) and report["moves"]["hop_up"] >= 1
    first = min(files, key=lambda file: file.name)
    before, written = load_clip(first), [file.stat().st_mtime_ns for file in files]
    first.unlink()
    settings = ComposeSettings(minutes=0.34, names=("hop_up",))
    compose_dataset([tmp_path / "mocap"], tmp_path / "set", settings)
    assert np.array_equal(load_clip(first).root_pos, before.root_pos)
    untouched = [file.stat().st_mtime_ns == then for file, then in zip(files, written, strict=True)]
    assert any(untouched)


def test_clips_that_cannot_be_composed_are_refused(tmp_path, character):
    with pytest.raises(InputError, match="No clip has cat_leap in the name"):
        compose_dataset([PLATFORM], tmp_path / "set", ComposeSettings(names=("cat_leap",)))
    with pytest.raises(InputError, match=r"No clip shows roll, only drop, .*step_up"):
        compose_dataset([PLATFORM], tmp_path / "set", ComposeSettings(favoured=("roll",)))
    with pytest.raises(InputError, match="shows no move to call cat_leap"):
        sort_take(standing(60), character, "still", "cat_leap")
    save_clip(standing(20), tmp_path / "short.npz")
    with pytest.raises(InputError, match="plain walking or running"):
        compose_dataset([tmp_path / "short.npz"], tmp_path / "set")
    assert not (tmp_path / "set").exists()


def test_a_take_may_repeat_its_move_but_not_show_another(character):
    def named(course):
        clip = load_clip(PLATFORM.with_stem(course))
        passages = sort_take(clip, character, course, "mine").passages
        return [passage.name for passage in passages if passage.name != "run"]

    assert named("gaps") == ["mine", "mine"]
    with pytest.raises(InputError, match=r"several moves \(step_up at .* s, drop at .* s\)"):
        named("platform_run")


def test_a_taught_generator_has_the_new_move_beside_its_old_ones(tmp_path, shipped_generator):
    config = tmp_path / "teach.yaml"
    text = (PRESETS / "train_gen/teach.yaml").read_text()
    text = text.replace("epochs: 20", "epochs: 1").replace("per_epoch: 100", "per_epoch: 2")
    config.write_text(text.replace("teach: new_move", "teach: hop_up\nteach_minutes: 0.4"))
    save_hop_up(take := tmp_path / "take.npz")
    flags = ["--data", take, "--out", tmp_path / "run", "--from", "resources/generator"]
    with pytest.raises(SystemExit, match="0"):
        main(["train-gen", "--config", str(config), *map(str, flags)])
    taught, known = load_generator(tmp_path / "run").repertoire, shipped_generator.repertoire
    assert taught.names == (*known.names, "hop_up") and taught.of("hop_up")
    assert [fit for fit in taught.fits if fit.name != "hop_up"] == list(known.fits)
    classes = {folder.name for folder in (tmp_path / "run/lessons").iterdir()}
    assert {"courses", "rehearsal"} <= classes


def test_a_roll_at_a_fall_is_made_below_it_after_landing_on_a_foot(data, character):
    files = [
        *sorted((data / "parkour").glob("running/*run0[0-3].pkl")),
        data / "cmu/127/127_24.amc",
    ]
    takes = sorted_takes([*files, data / "parkour/platform/humanoid_platform29.pkl"], character)
    takes.passages[:] = [one for one in takes.passages if one.name in ("roll", "drop")]
    composer, falls = Composer(takes, character, ["roll"]), []
    for _, clip in (
        one for seed in range(3) for one in composer.course(np.random.default_rng(seed))
    ):
        ground, pos = clip.terrain.height_at(clip.root_pos), clip.body_poses(character)[0]
        for name, first, last in find_moves(clip, character):
            if name == "roll" and ground[first] - ground[last] > 0.3:
                below = first + np.flatnonzero(ground[first:last] < ground[last] + 0.1)
                touching = below[clip.contacts[below].max(1) > 0.5]
                over = first + (pos[first:last, 2, 2] - pos[first:last, 0, 2]).argmin()
                assert clip.contacts[touching[0]].argmax() in character.feet
                assert touching[0] < over and over in below
                falls.append(ground[first] - ground[last])
    assert len(falls) >= 2 and np.ptp(falls) > 0.2
