"""Draw a stage into the current vispy canvas, whether that is in a window or off screen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np
from vispy import gloo

from parc_lib.character.skeleton import Character
from parc_lib.motion.rigs.poses import RigPoses
from parc_lib.render import palette
from parc_lib.render.animation import Animation
from parc_lib.render.blocks import Blocks
from parc_lib.render.camera import NO_TOP, Camera
from parc_lib.render.clip_overlay import ClipOverlay
from parc_lib.render.figures import Figures, FigureShadows
from parc_lib.render.following import Following
from parc_lib.render.goal_marks import GoalOverlay
from parc_lib.render.level import Level
from parc_lib.render.marks import Mark, Marks, line_mark
from parc_lib.render.overlay import Overlay
from parc_lib.render.section import Section
from parc_lib.render.skins import Skin
from parc_lib.terrain.heightfield import Terrain

_FOCUS_SMOOTHING = 0.3  # s
MAX_CROWD = 64
MAX_GHOSTS = len(palette.GHOSTS)
EARLIER, LATER = "#ff6a5c", "#5fe08a"
# Seconds from the playhead, and how opaque the onion skin is there.
_SKINS = [(way * n / 6, 0.62 - 0.14 * n) for n in (3, 2, 1) for way in (-1, 1)]
_GAP = 4  # between two panes, in the camera's units


@dataclass(frozen=True, eq=False)
class Stage:
    """Everything to be seen. `lead`, `ghosts` and `crowd` index the figures of `poses`.

    The lead is solid and detailed, ghosts are tinted glass, and the crowd is drawn coarsely: solid
    when there is no lead, and faint behind one.
    """

    terrain: Terrain
    marks: Sequence[Mark] = ()
    poses: Animation | None = None
    lead: int | None = None
    ghosts: Sequence[int] = ()
    crowd: Sequence[int] = ()
    overlay: Overlay | ClipOverlay | GoalOverlay | None = None
    tint: np.ndarray | None = None  # (X, Y, 4) bytes, mixed into the colour of each cell
    followed: np.ndarray | None = None  # the focus of a live figure, whose poses are one frame
    has_onion_skin: bool = False
    beside: tuple[Animation, int] | None = None  # the lead of a second pane, on the right
    skinned: RigPoses | Following | None = None  # drawn in the lead's place
    skinned_beside: Following | None = None
    handles: Sequence[Mark] = ()  # which nothing hides

    def panes(self) -> list["Stage"]:
        if self.beside is None:
            return [self]
        poses, lead = self.beside
        other = replace(self, poses=poses, lead=lead, overlay=None, beside=None)
        return [self, replace(other, skinned=self.skinned_beside)]

    def cameras(self, camera: Camera, seconds: float) -> list[Camera]:
        """For each pane. Both look the same way, and each follows its own lead."""
        if self.beside is None:
            return [camera]
        left = replace(camera, size=((camera.size[0] - _GAP) / 2, camera.size[1]))
        focus = self.panes()[1].focus(seconds) if camera.follows else None
        return [left, replace(left, target=left.target if focus is None else focus)]

    def focus(self, seconds: float) -> np.ndarray | None:
        """Where the lead's root is, or the crowd's, smoothed so that a camera does not bob."""
        if self.followed is not None:
            return self.followed
        figures = self.crowd if self.lead is None else [self.lead]
        if self.poses is None or not figures:
            return None
        roots = self.poses.body_pos[list(figures), :, 0]
        away = np.arange(self.poses.num_frames) / self.poses.fps - seconds
        weights = np.exp(-0.5 * (away / _FOCUS_SMOOTHING) ** 2) + 1e-12
        return np.median(weights @ roots, axis=0) / weights.sum()

    def outline(self) -> np.ndarray:
        """(points, 3) that a camera must show to show everything."""
        stride = max(self.terrain.shape) // 32 + 1
        tops = np.dstack([self.terrain.centres(), self.terrain.heights])[::stride, ::stride]
        (x0, y0), (x1, y1) = self.terrain.extent
        floor = self.terrain.heights.min() - 0.5
        corners = np.array([[x, y, floor] for x in (x0, x1) for y in (y0, y1)])
        reach = (
            self.terrain.cell_size / 2 * np.array([[1, 1, 0], [1, -1, 0], [-1, 1, 0], [-1, -1, 0]])
        )
        points = [(tops[..., None, :] + reach).reshape(-1, 3), corners]
        if self.terrain.solids:
            low, high = self.terrain.extent
            bounds = self.terrain.solid_bounds.reshape(-1, 3)
            points.append(bounds.clip([*low, floor], [*high, np.inf]))
        if self.poses is not None:
            points.append(self.poses.body_pos[0, ::5, 0] + [0, 0, 1])
        return np.concatenate(points)


def _figures_of(character: Character) -> tuple[Figures, ...]:
    """The lead, the ghosts and the crowd."""
    groups = (1, 20), (MAX_GHOSTS + len(_SKINS), 10), (MAX_CROWD, 5)  # figures, and facets
    return tuple(Figures(character, capacity, sides) for capacity, sides in groups)


class Scene:
    def __init__(self, character: Character) -> None:
        self.background, self._character = palette.BACKGROUND, character
        self._blocks, self._marks, self._cursor = Blocks(), Marks(), Marks()
        self._bare_blocks = self._blocks
        self._moving, self._on_top = Marks(), Marks()
        self._shadows, self._section = (FigureShadows(), FigureShadows()), Section()
        self._shown: tuple[Stage, float] | None = None
        self._figures_of = lru_cache(maxsize=4)(_figures_of)
        self._skin_of = lru_cache(maxsize=2)(Skin)
        self._lead: Figures | Skin
        self._lead, self._ghosts, self._crowd = self._figures_of(character)

    @cached_property
    def _level(self) -> tuple[Level, Blocks]:
        """Made on first use, so that a launch does not wait for their shaders."""
        return (level := Level()), Blocks(level)

    def warm_up(self, camera: Camera) -> None:
        """Use every shader once, so that none is compiled in the middle of playback."""
        poses = Animation.standing(self._character, camera.target, 0.0)
        marks = [line_mark(camera.target + np.eye(3))]
        cutting = replace(camera, target=np.zeros(3), elevation=0, cuts=True)
        for lead, view in ((0, camera), (None, cutting)):
            stage = Stage(Terrain.flat((1, 1)), marks, poses, lead, ghosts=[0], crowd=[0])
            self.prepare(stage, cursor=marks)
            self.draw(view)

    def prepare(
        self, stage: Stage, seconds: float = 0.0, cursor: Sequence[Mark] = (), top: float = NO_TOP
    ) -> None:
        """Pose the stage and cast its shadows, for any number of calls to `draw`."""
        self._blocks = self._level[1] if stage.terrain.solids else self._bare_blocks
        if stage.terrain.solids:
            self._level[0].set_terrain(stage.terrain, top)
        self._blocks.set_terrain(stage.terrain.blocks)
        self._blocks.set_tint(stage.tint)
        self._marks.set_marks(stage.marks)
        self._cursor.set_marks(cursor)
        moving, on_top = stage.overlay.at(seconds) if stage.overlay else ([], [])
        self._moving.set_marks(moving)
        self._on_top.set_marks([*on_top, *stage.handles] if stage.handles else on_top)
        self._shown = stage, seconds
        gloo.set_state(blend=False, depth_test=False, cull_face=True, depth_mask=True)
        for pane, shadows in zip(stage.panes(), self._shadows, strict=False):
            self._pose(pane, seconds)
            shadows.cast(self._lead if self._lead.count else self._crowd)

    def draw(self, camera: Camera, pixel_ratio: float = 1.0) -> None:
        """`pixel_ratio` is the canvas's pixels for each unit of `camera.size`."""
        assert self._shown is not None
        stage, seconds = self._shown
        gloo.clear(color=palette.rgba(self.background), depth=True)
        views = zip(stage.panes(), stage.cameras(camera, seconds), strict=True)
        for index, (pane, view) in enumerate(views):
            if stage.beside:  # the panes share their figures
                self._pose(pane, seconds)
            place = index * (view.size[0] + _GAP), 0, *view.size
            gloo.set_viewport(*(int(side * pixel_ratio + 0.5) for side in place))
            gloo.set_state(depth_test=True)
            if stage.terrain.has_blocks:
                self._blocks.draw(view, self._shadows[index], max(1.0, 0.8 * pixel_ratio))
            if stage.terrain.solids:
                self._level[0].draw(view, self._shadows[index], self._blocks.tint_texture)
            if view.is_cut:
                gloo.set_state(depth_test=False)
                if stage.terrain.has_blocks:
                    self._section.draw(stage.terrain.blocks, view)
                gloo.clear(color=False, depth=True)  # so that the cut hides no part of a figure
                gloo.set_state(depth_test=True)
            self._draw_figures(pane, view)

    def _draw_figures(self, stage: Stage, camera: Camera) -> None:
        crowd_is_solid = not self._lead.count
        matrix, eye = camera.matrix().T, camera.eye
        self._marks.draw(matrix)
        if stage.overlay:
            self._moving.draw(matrix)

        gloo.set_blend_func("src_alpha", "one_minus_src_alpha", "zero", "one")
        # A faint crowd leaves no depth, so that the lead shows through however many surround it.
        gloo.set_state(blend=not crowd_is_solid, depth_mask=crowd_is_solid)
        self._crowd.draw(matrix, eye)
        if stage.has_onion_skin:  # under the lead, which so many layers would bury
            gloo.set_state(blend=True, depth_mask=False)
            self._ghosts.draw(matrix, eye)
        gloo.set_state(blend=False, depth_mask=True)
        self._lead.draw(matrix, eye)
        gloo.set_state(blend=True, depth_mask=False)
        if not stage.has_onion_skin:
            self._ghosts.draw(matrix, eye)
        self._cursor.draw(matrix)
        gloo.set_state(blend=False, depth_test=False, depth_mask=True)
        if stage.overlay or stage.handles:
            self._on_top.draw(matrix)

    def _pose(self, stage: Stage, seconds: float) -> None:
        character = (stage.poses and stage.poses.character) or self._character
        self._lead, self._ghosts, self._crowd = self._figures_of(character)
        has_lead = stage.lead is not None
        faint = np.tile(palette.rgba(palette.CROWD, 0.14), (MAX_CROWD, 1))
        for group, figures, tints in (
            (self._lead, [] if stage.lead is None else [stage.lead], None),
            (self._crowd, stage.crowd, faint if has_lead else None),
        ):
            if stage.poses is not None and figures:
                group.set_poses(*stage.poses.at(seconds, figures[: group.capacity]), tints)
            else:
                group.count = 0
        if stage.skinned is not None and has_lead:
            self._lead = self._skin_of(stage.skinned.rig)
            self._lead.set_pose(stage.skinned.at(seconds))
        self._pose_ghosts(stage, seconds)

    def _pose_ghosts(self, stage: Stage, seconds: float) -> None:
        """The onion skin is more of them: the lead, at other times."""
        poses = stage.poses
        ghosts = zip(stage.ghosts, palette.GHOSTS, strict=False)
        glass = [(figure, seconds, palette.rgba(colour, 0.55)) for figure, colour in ghosts]
        if poses and stage.has_onion_skin and stage.lead is not None:
            glass += [
                (stage.lead, seconds + lag, palette.rgba(LATER if lag > 0 else EARLIER, opacity))
                for lag, opacity in _SKINS
                if 0 <= (seconds + lag) * poses.fps <= poses.num_frames - 1
            ]
        if poses and glass:
            pos, rot = zip(*(poses.at(time, [figure]) for figure, time, _ in glass), strict=True)
            tints = np.array([tint for *_, tint in glass])
            self._ghosts.set_poses(np.concatenate(pos), np.concatenate(rot), tints)
        else:
            self._ghosts.count = 0
