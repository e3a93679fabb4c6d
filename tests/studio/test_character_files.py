"""A project's character on disk, in its runs and in the engine's handlers, without a window."""

import re
import shutil
from dataclasses import replace

import pytest
import torch

from parc_lib.character.mjcf import character_in, load_character
from parc_lib.errors import InputError
from parc_lib.formats.files import load_clip
from parc_lib.generator.features import FeatureLayout
from parc_lib.generator.model import MotionGenerator, save_generator
from parc_lib.generator.model_settings import ModelSettings
from parc_lib.generator.settings import TrainingSettings
from parc_lib.motion.casting import standing_still
from parc_lib.pipeline.kin_gen.settings import KinGenSettings
from parc_lib.pipeline.record.settings import RecordSettings
from parc_lib.planning.courses import load_course
from parc_lib.planning.settings import PlannerSettings
from parc_lib.storage.steps import finish
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.tracker.training.settings import TrackerTrainingSettings
from studio.document.character import BUILT_IN, CharacterSource, planner_for
from studio.document.document import Document
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.document.scratch import Scratch
from studio.engine.protocol import FindSenses, ImportClips, LoadGenerator, TryCheckpoint
from studio.runs import launch
from studio.runs.character import copy_character
from studio.runs.dataset import training_clips
from studio.runs.kinds import GENERATOR, LOOP, TRACKER
from tests.character.giant import write_giant
from tests.formats.captures import squatting
from tests.generator.tiny_runs import COMPACT
from tests.studio.test_session import result_of


@pytest.fixture
def giant(tmp_path):
    """Its model has no name, so it is called after its file, which is then gone."""
    file = write_giant(tmp_path)
    file.write_text(file.read_text().replace('model="giant"', ""))
    source = CharacterSource.of(load_character(file))
    file.unlink()
    return source


def saved(project, folder):
    document = Document(project)
    document.save(folder)
    return document


def test_limits_follow_the_character_after_a_save_too_unless_the_user_set_them(giant, tmp_path):
    document = saved(Project(planner=PlannerSettings(max_z_diff=1)), tmp_path / "project")
    document.open(tmp_path / "project")
    document.close()
    grown = planner_for(giant, BUILT_IN, document.project.planner)
    assert (grown.max_z_diff, grown.max_jump_xy_dist) == (1, 3.45)
    assert planner_for(BUILT_IN, giant, grown).max_jump_xy_dist == 3
    in_the_way = grown.changed(min_jump_z_diff=0.55)
    assert planner_for(BUILT_IN, giant, in_the_way) is in_the_way


@pytest.mark.parametrize("text", [None, "", "<mujoco"])
def test_a_damaged_character_file_is_named_and_a_save_mends_it(giant, tmp_path, text):
    document = saved(Project(character=giant), tmp_path / "project")
    (file,) = (tmp_path / "project" / "characters").iterdir()
    file.unlink() if text is None else file.write_text(text)
    with pytest.raises(InputError, match=re.escape(f"{file}, cannot be used")):
        Document(Project()).open(tmp_path / "project")
    document.save()
    document.open(tmp_path / "project")
    document.close()
    assert document.project.character == giant


def test_an_autosave_and_a_merge_keep_the_character(giant, tmp_path):
    scratch = Scratch.make(tmp_path / "unsaved")
    scratch.autosave(Project(character=giant), None)
    assert scratch.read().project.character == giant
    scratch.remove()

    mine = saved(Project(), tmp_path / "mine")
    saved(replace(mine.project, character=giant), tmp_path / "theirs").close()
    shutil.copytree(tmp_path / "theirs", tmp_path / "mine", dirs_exist_ok=True)
    mine.edit("Seed", planner_seed=7)
    assert not mine.keep_both().overruled
    mine.close()
    assert (mine.project.character, mine.project.planner_seed) == (giant, 7)


@pytest.mark.parametrize("kind", [TRACKER, GENERATOR, LOOP], ids=lambda kind: kind.name)
def test_a_run_has_its_own_copy_of_the_character_wherever_it_goes(
    giant, kind, tmp_path, monkeypatch
):
    monkeypatch.setattr(launch, "_spawn", lambda *_: None)
    clips = training_clips([LibraryEntry.of(standing_still(BUILT_IN.load()), "stand")])
    settings = kind.settings.from_config("quick", {}, check=False)
    folder = finish(launch.start_run(tmp_path / "runs", "run", settings, clips, 0, giant))
    assert load_clip(folder / "dataset" / "unsorted" / "stand.npz").mjcf == giant.mjcf
    for run in (folder, tmp_path / "moved"):
        if run != folder:
            launch.resume_run(folder.rename(run), 0)
        config = kind.settings.from_config(run / "config.yaml", {}, check=False)
        if kind is LOOP:
            stages = TrainingSettings, TrackerTrainingSettings, RecordSettings
            files = {config.stage_settings(stage).char_file for stage in stages}
            (file,) = files | {config.stage_settings(KinGenSettings).opt.char_model}
        else:
            file = config.char_file
        assert file.is_relative_to(run) and CharacterSource.of(character_in(file)) == giant


def test_a_generator_that_was_trained_for_the_character_loads_and_is_previewed(giant, tmp_path):
    settings, file = ModelSettings.parse(COMPACT), tmp_path / "model_1.ckpt"
    shape = settings.window_frames, FeatureLayout(giant.load(), settings.features).size
    save_generator(
        MotionGenerator(settings, giant.load(), torch.zeros(shape), torch.ones(shape)), file
    )
    assert file.name in result_of(LoadGenerator(str(file), giant))
    with pytest.raises(InputError, match="another character, giant"):
        result_of(LoadGenerator(str(file), BUILT_IN))
    copy_character(giant, tmp_path)
    brief = GenerationSettings(candidates=1, prune=False, max_seconds=0.5)
    _, made = result_of(
        TryCheckpoint(file, tmp_path, load_course("flat"), PlannerSettings(), brief)
    )
    assert made.poses.character is giant.load() and made.candidates[0].clip.character == "giant"


def test_the_generators_senses_and_imported_mocap_take_the_characters_size(giant, tmp_path):
    usual, grown = (result_of(FindSenses("", one)).horizontal_scale for one in (BUILT_IN, giant))
    assert grown == pytest.approx(1.15 * usual)
    capture = squatting().save_acclaim(tmp_path / "07_01.amc")
    (entry,) = result_of(ImportClips((capture,), tmp_path / "clips", character=giant)).entries
    assert entry.source.load().mjcf == giant.mjcf
