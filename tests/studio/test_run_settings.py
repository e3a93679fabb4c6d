"""What a run is started with. No window is needed."""

from dataclasses import replace

import pytest

from parc_lib.dataset.listing import list_dataset, sampling_weights
from parc_lib.errors import InputError
from parc_lib.motion.clip import PUSHED, Origin
from studio.document.entry import LibraryEntry
from studio.panels.figures import pages_of
from studio.runs.dataset import LISTING, training_clips, write_dataset
from studio.runs.draft import Draft, as_text
from studio.runs.kinds import CONFIG, KINDS, TRACKER, kind_of


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_value_of_the_form_reads_back_as_it_is_shown(kind, tmp_path):
    draft = Draft(kind, "quick")
    for key, field in draft.fields.items():
        if field.annotation is not bool:
            draft.change(key, as_text(draft.value(key)))
    least = {"loop": 25, "Isaac Gym": 8}.get(kind.name, 80)
    assert len(draft.fields) > least and draft.changed_keys == []
    (tmp_path / CONFIG).write_text(draft.settings.as_yaml())
    assert kind_of(tmp_path) is kind


def test_values_are_read_as_people_type_them():
    draft = Draft(TRACKER, "quick")
    typed = {"max_samples": " 2e9", "agent.discount": "0,9", "agent.model.actor_net": "[8, 4]"}
    for key, text in (typed | {"agent.target_kl": ""}).items():
        draft.change(key, text)
    for key, text in (("num_envs", "1,5"), ("agent.discount", "nan"), ("gap_classes", "[a")):
        with pytest.raises(InputError, match=f"^{key}: "):
            draft.change(key, text)
    agent = draft.settings.agent
    assert (agent.discount, agent.model.actor_net, agent.target_kl) == (0.9, (8, 4), None)
    assert (draft.settings.max_samples, draft.settings.num_envs) == (2 * 10**9, 128)


def test_the_trainers_draw_the_library_by_its_classes_and_weights(clip, tmp_path):
    kinds = ("../run", 1), ("../run", 3), ("vault", 1), ("vault", 0)
    library = [replace(LibraryEntry.of(clip, "same"), motion_class=c, weight=w) for c, w in kinds]
    list(write_dataset(training_clips(library), tmp_path))
    entries = list_dataset([tmp_path / LISTING])
    assert [entry.motion_class for entry in entries] == ["run", "run", "vault"]
    assert sampling_weights(entries, [1, 1, 1]) == pytest.approx([1 / 6, 3 / 6, 2 / 6])


def test_a_pushed_clip_stays_out_and_its_class_keeps_its_share(clip, tmp_path):
    pushed = replace(clip, origin=Origin("recorded", settings={PUSHED: True}))
    kinds = (pushed, "shoved", "run"), (clip, "a", "run"), (clip, "b", "vault")
    library = [replace(LibraryEntry.of(one, n), motion_class=c, weight=1) for one, n, c in kinds]
    list(write_dataset(training_clips(library), tmp_path))
    listed = {entry.file.stem: entry.weight for entry in list_dataset([tmp_path / LISTING])}
    assert listed == {"a": 0.5, "b": 0.5} and len(list(tmp_path.rglob("*.npz"))) == 2


def test_a_figure_that_the_studio_has_never_heard_of_is_plotted():
    pages = pages_of(["reward_key_pos", "clips_kept"])
    assert {page: [one.title for one in pages[page]] for page in pages} == {
        "Reward terms": ["Key pos"],
        "Other": ["Clips kept"],
    }
