import av
import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from parc_lib.formats.files import load_capture, load_clip, load_contents
from parc_lib.render import palette
from studio.document.entry import LibraryEntry
from studio.document.project import Project
from studio.files.clip_formats import ExportDialog
from studio.panels.mapping_dialog import MappingDialog
from tests.character.giant import write_giant
from tests.formats.captures import JOINTS, names_of, squatting, unrecognisable

LEFT = Qt.MouseButton.LeftButton


@pytest.fixture
def librarian(user, clip):
    user.session.document.start(Project(library=(LibraryEntry.of(clip, "Glide"),)))
    user.open_workspace("Library")
    user.session.playback.set_playing(False)
    return user


def opened(user, kind):
    def shown():
        return [one for one in user.window.findChildren(kind) if one.isVisible()]

    user.wait_until(shown)
    return shown()[0]


def test_an_unmapped_skeleton_is_mapped_by_clicking_its_joints(librarian, tmp_path):
    session, file = librarian.session, tmp_path / "odd.bvh"
    file.write_text(unrecognisable())
    session.importer.start([file])
    dialog = opened(librarian, MappingDialog)
    assert "left upper arm" in dialog.verdict.text() and not dialog.go.isEnabled()
    names, truth = load_capture(file).names, names_of("nameless")
    for _ in JOINTS:
        if not dialog.go.isEnabled():
            pixel = dialog.view.pixels()[names.index(truth[JOINTS[dialog.part]])]
            QTest.mouseClick(dialog.view, LEFT, pos=QPoint(*pixel.round().astype(int).tolist()))
    QTest.mouseClick(dialog.save, LEFT)
    expected = {part: truth[joint] for part, joint in JOINTS.items()}
    assert expected.items() <= load_clip(file).origin.settings["joints"].items()
    (tmp_path / "bvh-mapping.yaml").unlink()
    QTest.mouseClick(dialog.go, LEFT)
    librarian.wait_until(lambda: len(session.project.library) == 2)
    assert expected.items() <= session.shelf.clip.origin.settings["joints"].items()


def test_an_amc_is_imported_at_the_rate_given_in_the_dialog(librarian, tmp_path):
    librarian.window.mocap.offer([squatting().save_acclaim(tmp_path / "07_01.amc")])
    dialog = opened(librarian, MappingDialog)
    assert dialog.boxes["left_shin"].currentText() == "ltibia" and "0.25 s" in dialog.summary.text()
    dialog.form.editors["fps"].setValue(60)
    assert "0.50 s" in dialog.summary.text()
    QTest.mouseClick(dialog.go, LEFT)
    librarian.wait_until(lambda: len(librarian.session.project.library) == 2)
    assert librarian.session.shelf.clip.duration == 0.5


def test_a_mapping_that_is_no_body_says_why(librarian, tmp_path):
    (file := tmp_path / "fine.bvh").write_text(squatting().as_bvh("xsens"))
    librarian.window.mocap.offer([file])
    dialog = opened(librarian, MappingDialog)
    assert dialog.go.isEnabled() and dialog.boxes["left_shin"].currentText() == "LeftKnee"
    QTest.mouseClick(dialog.swap, LEFT)
    assert "swapped" in dialog.verdict.text()
    QTest.mouseClick(dialog.swap, LEFT)
    dialog.boxes["left_foot"].setCurrentText("RightToe")
    assert "RightToe" in dialog.verdict.text() and not dialog.go.isEnabled()
    dialog.reject()


@pytest.mark.parametrize("kind", ["BVH (*.bvh)", "MimicKit (*.pkl)"])
def test_the_export_dialog_chooses_format_and_unit(librarian, answer, clip, tmp_path, kind):
    answer("choose_export", file := tmp_path / f"out{kind[-5:-1]}")
    librarian.type("Ctrl+E")
    dialog = opened(librarian, ExportDialog)
    dialog.format_box.setCurrentText(kind)
    dialog.form.editors["unit"].setCurrentText("cm")
    QTest.mouseClick(dialog.go, LEFT)
    librarian.wait_until(file.exists)
    if file.suffix == ".bvh":
        np.testing.assert_allclose(load_capture(file).pos[0, 0], [100, 90, -100], atol=1e-3)
    else:
        assert load_contents(file).layout == "mimickit"
    np.testing.assert_allclose(load_clip(file).root_pos, clip.root_pos, atol=1e-4)


def test_a_picture_is_what_the_viewport_shows(librarian, answer, tmp_path):
    answer("choose_export", file := tmp_path / "view.png")
    librarian.session.playback.seek(0.7)
    seen = librarian.look()
    librarian.type("F12")
    librarian.wait_until(file.exists)
    picture = Image.open(file).resize(seen.shape[1::-1], Image.Resampling.BOX)
    assert abs(np.asarray(picture) - seen).mean() < 2


def test_a_video_is_a_job_that_can_be_cancelled(librarian, answer, tmp_path):
    engine = librarian.session.engine

    def film(name, speed):
        answer("choose_export", tmp_path / name)
        librarian.window.exports.export_video()
        dialog = opened(librarian, ExportDialog)
        dialog.form.editors["width"].setValue(160)
        dialog.form.editors["speed"].setValue(speed)
        QTest.mouseClick(dialog.go, LEFT)
        return next(job for job in engine.jobs.values() if name in job.title)

    slow = film("slow.mp4", 0.01)
    librarian.wait_until(lambda: slow.fraction)
    engine.cancel(slow)
    film("quick.mp4", 2)
    librarian.wait_until((tmp_path / "quick.mp4").exists)
    assert [file.name for file in tmp_path.iterdir()] == ["quick.mp4"]
    with av.open(tmp_path / "quick.mp4") as video:
        assert len(list(video.decode())) == 16


def test_another_character_is_shown_scored_pinned_and_saved(librarian, answer, tmp_path):
    session, window = librarian.session, librarian.window

    def height_on_screen():
        """As a share of the viewport, which a notice makes shorter."""
        seen = librarian.where_seen(palette.SIDES["right"])
        return np.ptp(seen.nonzero()[0]) / len(seen)

    session.playback.seek(0)
    small = height_on_screen()
    answer("choose_character", write_giant(tmp_path))
    window.retargeting.actions[0].trigger()
    librarian.wait_until(lambda: len(session.project.library) == 2)
    (tmp_path / "giant.xml").unlink()
    assert session.shelf.entry.name == "Glide, giant" and "penetration" in session.shelf.clip.scores
    assert height_on_screen() == pytest.approx(1.15 * small, rel=0.05)
    assert window.timeline.lanes.bars.opts["y"].tolist() == [2]  # the left foot's lane
    assert session.pinning.character.num_bodies == 16
    session.document.save(tmp_path / "project")
    session.document.open(tmp_path / "project")
    session.shelf.select(session.project.library[1])
    assert session.shelf.clip.character == "giant"
