"""Grow a population of candidates along a path, a window at a time.

Each round, every lineage draws a few continuations and keeps the start of the best. One that goes
wrong backs up and tries again with more draws. Only when it keeps failing at one place is it
pruned, and replaced by a branch of a lineage that got past. Plain best-of-the-population pruning
would be simpler, but leaves copies of one motion, and can settle on never crossing at all.
"""

from collections import Counter
from dataclasses import replace

import numpy as np

from parc_lib.character.poses import Poses
from parc_lib.errors import InputError
from parc_lib.generator.model import MotionGenerator
from parc_lib.generator.sampling import sample_windows
from parc_lib.generator.sampling_settings import SamplingSettings
from parc_lib.synthesis.aimed import held_to, sample_aimed
from parc_lib.synthesis.choreography import Choreography
from parc_lib.synthesis.judging import Judge, Judgement
from parc_lib.synthesis.lineage import Lineage, Stretch
from parc_lib.synthesis.planting import plant_feet
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.synthesis.speed_control import at_asked_speed, stopping
from parc_lib.synthesis.steering import steer
from parc_lib.synthesis.track import Track
from parc_lib.terrain.heightfield import Terrain

_PACES = (2.8, 4.0)  # m/s
_WORRYING, _FAILED = 0.08, 0.11  # m of flaw
_STALL_SECONDS, _STALL_METRES = 3.5, 0.3
_RETRIES = 3  # at one place, before a lineage borrows its way past
_FAMILY_SHARE, _SMALL_FAMILY = 0.2, 3  # the most candidates that may begin alike
_DRAWS, _MOST_DRAWS = 2.0, 12  # a round's draws per candidate, and the most for one, at effort 1
_SPARE_DRAWS = 0.9  # for each draw that one plain pass along the path would take
_MENDING_ROUNDS = 1.6  # for each round of that pass
_ARRIVING = 4  # frames more of a window that are kept, if it arrives in them
_SAME_PLACE = 1.0  # m
_STOOP = 0.06  # m that a runner's root is lower than it stands
_STOPPING_SPEEDS, _STOPPING_FRAMES = (0.4, 0.0), 14  # m/s toward the goal, in each last window


class Population:
    def __init__(
        self,
        model: MotionGenerator,
        terrain: Terrain,
        track: Track,
        choreography: Choreography,
        settings: GenerationSettings,
        sampling: SamplingSettings,
        rng: np.random.Generator,
        prefix: Stretch | None = None,
    ) -> None:
        """Every candidate starts with `prefix`, if there is one."""
        self.model, self.terrain, self.track = model, terrain, track
        self.settings, self.sampling, self.rng = settings, sampling, rng
        self.choreography = choreography
        self.fps, self.history = model.settings.sequence_fps, model.settings.num_prev_states
        ahead = model.settings.window_frames - self.history
        # The rest of a window is only a look at what comes.
        self.kept = min(max(ahead - 6, ahead // 2), 9)
        if settings.rewind_frames:
            self.kept = ahead - 1 - settings.rewind_frames
        if self.kept < 1:
            raise InputError(
                f"rewind_frames must be below {ahead - 1} for this generator's window."
            )
        self.judge = Judge(model.character, terrain, track, self.fps, self.history, self.kept)
        start = [prefix] if prefix else []
        self.lineages = [
            Lineage(
                family,
                rng.uniform(*_PACES),
                settings.look_ahead * rng.uniform(0.85, 1.15),
                [*start],
                len(start),
                choreography.draw(rng),
                rng.uniform(-1, 1),
            )
            for family in range(settings.candidates)
        ]
        slowest = min(choreography.pace_at(at) or 3 for at in np.arange(0, track.length + 1))
        likely_seconds = (
            track.length / min(settings.speed or 3, slowest, 3) + 1.5 * settings.stand_at_ends
        )
        likely_seconds += 2 * track.ascent + track.descent
        seconds = settings.max_seconds or 4 + 2.5 * likely_seconds
        self._most_frames = round(seconds * self.fps) + (prefix.frames if prefix else 0)
        rounds = (likely_seconds + 1) * self.fps / self.kept
        # A round for a few stragglers costs nearly as much as a full one, so those are counted too.
        self._rounds_for_mending = _MENDING_ROUNDS * settings.effort**0.5 * rounds
        windows = settings.candidates * rounds
        self._spare_draws = _SPARE_DRAWS * settings.effort * windows if settings.prune else 0.0

    @property
    def growing(self) -> list[Lineage]:
        return [lineage for lineage in self.lineages if not (lineage.stopped or lineage.arrived)]

    @property
    def progress(self) -> float:
        left = sum(1 - one.along / max(self.track.length, 1e-6) for one in self.growing)
        return 1 - left / len(self.lineages)

    def grow(self) -> None:
        """One round."""
        growing = self.growing
        self._rounds_for_mending -= 1
        counts = self._share_draws(growing)
        owners = np.repeat(np.arange(len(growing)), counts)
        windows = self._sample(growing, owners)
        body_pos, body_rot = windows.bodies(self.model.character)
        along = np.array([lineage.along for lineage in growing])
        airborne = np.array([one.stretches[-1].airborne if one.stretches else 0 for one in growing])
        judged = self.judge(body_pos, body_rot, windows.contacts, along[owners], airborne[owners])
        best = np.lexsort((judged.cost, owners))[np.cumsum(counts) - counts]
        windows, body_pos, body_rot = windows[best], body_pos[best], body_rot[best]
        if self.settings.plant_feet:
            character = self.model.character
            used = self.history + self.kept + _ARRIVING * judged.arrival[best].any()
            windows = plant_feet(
                windows, body_pos, body_rot, character, self.terrain, self.history, used
            )
            body_pos, body_rot = windows.bodies(character)
        for row, lineage in enumerate(growing):
            self._extend(lineage, windows[row], body_pos[row], body_rot[row], judged, best[row])
        for lineage in growing:
            self._review(lineage)

    def _is_troubled(self, lineage: Lineage) -> bool:
        sees_trouble = bool(lineage.stretches) and lineage.stretches[-1].flaw_ahead > _WORRYING
        return sees_trouble or lineage.along <= lineage.trouble_at

    def _share_draws(self, growing: list[Lineage]) -> np.ndarray:
        """One draw each, and the round's spare ones mostly for those in trouble."""
        effort = self.settings.effort
        most = _MOST_DRAWS * effort - 1
        wanted = np.array(
            [
                min(3 + 3 * one.failures, _MOST_DRAWS - 1) * effort
                if self._is_troubled(one)
                else 0.25 * effort
                for one in growing
            ]
        )
        spare = min(
            max(_DRAWS * effort * len(self.lineages), most) - len(growing), self._spare_draws
        )
        wanted *= min(1, max(spare, 0) / wanted.sum())
        extra = np.floor(wanted + self.rng.random(len(growing))).astype(int)
        self._spare_draws -= extra.sum()
        return 1 + extra

    def _sample(self, growing: list[Lineage], owners: np.ndarray) -> Poses:
        histories = [
            one.last_frames(self.history) if one.stretches else self._standing(one)
            for one in growing
        ]
        history = Poses.join([one[None] for one in histories], axis=0)[owners]
        troubled = np.array([self._is_troubled(lineage) for lineage in growing])[owners]
        lineages = [growing[owner] for owner in owners]
        request = steer(lineages, history, troubled, self.track, self.choreography, self.rng)
        trajectory, model = None, self.model.settings
        if self.settings.speed or self.settings.stand_at_ends:
            request, trajectory = at_asked_speed(
                request, lineages, troubled, self.track, self.settings, model
            )
        windows = sample_windows(self.model, self.terrain, request, self.sampling, self.rng)
        if trajectory is None or (aims := request.direction.aims) is None:
            return windows
        return held_to(trajectory, windows, model, aims.is_aimed)

    def come_to_a_stand(self) -> None:
        """Give a last window to each lineage that arrived, if there is room to stop in."""
        if not (arrived := [one for one in self.lineages if one.arrived]):
            return
        model, character, count = self.model, self.model.character, len(arrived)
        for speed in _STOPPING_SPEEDS:
            history = Poses.join([one.last_frames(self.history)[None] for one in arrived], axis=0)
            trajectory = stopping(history, self.track.goal, speed, model.settings)
            windows = sample_aimed(
                model, self.terrain, history, trajectory.aims(model.settings), self.rng
            )
            windows = held_to(trajectory, windows, model.settings)
            windows = plant_feet(
                windows, *windows.bodies(character), character, self.terrain, self.history
            )
            body_pos, body_rot = windows.bodies(character)
            at_end = np.full(count, self.track.length), np.zeros(count, int)
            flaws = self.judge(body_pos, body_rot, windows.contacts, *at_end).flaw.max(1)
            for row in np.flatnonzero(flaws <= _FAILED):
                new = np.s_[row, self.history : self.history + _STOPPING_FRAMES]
                last = arrived[row].stretches[-1]
                pos, rot = body_pos[new], body_rot[new]
                arrived[row].stretches.append(
                    replace(
                        last,
                        poses=windows[new],
                        body_pos=pos,
                        body_rot=rot,
                        end=last.end + len(pos),
                    )
                )

    def _standing(self, lineage: Lineage) -> Poses:
        """A stand-in history at the start, of which only the place and heading are used."""
        x, y, _ = self.track.point_at(np.array(lineage.look_ahead / 2)) - self.track.start
        heading = (
            self.rng.uniform(-np.pi, np.pi) if self.settings.random_heading else np.arctan2(y, x)
        )
        xy = self.track.ahead(np.zeros(1), 0)[0, 0]  # clear of a wall beside the start
        root_pos = np.append(
            xy, self.track.start[2] + self.model.character.standing_height - _STOOP
        )
        return Poses.upright(self.model.character, root_pos, heading, self.history)

    def _extend(
        self,
        lineage: Lineage,
        window: Poses,
        body_pos: np.ndarray,
        body_rot: np.ndarray,
        judged: Judgement,
        row: int,
    ) -> None:
        """Give `lineage` the start of `window`, which is `row` of those that were judged."""
        arrival = int(judged.arrival[row])
        # An arrival late in the window is still only a forecast.
        arrived = 0 < arrival <= self.kept + _ARRIVING and arrival < judged.flaw.shape[1]
        count = arrival if arrived else self.kept
        frames = slice(self.history, self.history + count)
        stretch = Stretch(
            poses=window[frames].map(np.copy),
            body_pos=body_pos[frames].copy(),
            body_rot=body_rot[frames].copy(),
            end=lineage.frames + count,
            along=float(judged.along[row, count - 1]),
            advance=float(judged.advance[row, count - 1]),
            airborne=int(judged.airborne[row, count - 1]),
            flaw=float(judged.flaw[row, :count].max()),
            flaw_ahead=float(judged.flaw[row, count:].max(initial=0)),
            arrived=arrived,
        )
        lineage.stretches.append(stretch)

    @property
    def _may_mend(self) -> bool:
        """Until time is up; or as long as there are draws, while nobody has made it yet."""
        is_desperate = self._spare_draws >= 1 and not any(one.arrived for one in self.lineages)
        return self.settings.prune and (self._rounds_for_mending > 0 or is_desperate)

    def _review(self, lineage: Lineage) -> None:
        """Let a lineage go on, back it up, replace it or stop it."""
        last = lineage.stretches[-1]
        stalled = not last.arrived and lineage.has_stalled(
            round(_STALL_SECONDS * self.fps), _STALL_METRES
        )
        if self._may_mend and (last.flaw > _FAILED or stalled):
            if abs(last.along - lineage.trouble_at) > _SAME_PLACE:
                lineage.failures = 0
            lineage.trouble_at, lineage.failures = last.along, lineage.failures + 1
            can_retry = self._spare_draws >= 1
            if (lineage.failures > _RETRIES or not can_retry) and self._branch_past(lineage):
                return
            if can_retry and lineage.failures <= 2 * _RETRIES * self.settings.effort:
                before = len(lineage.stretches)
                lineage.back_up(8 if stalled else 2 + lineage.failures % 3)
                lineage.cues = self.choreography.draw(self.rng, lineage.cues, lineage.along)
                self._spare_draws -= before - len(lineage.stretches)
                return
        lineage.stopped = lineage.frames >= self._most_frames

    def _branch_past(self, stuck: Lineage) -> bool:
        """Go on from where another lineage has just passed this one's trouble cleanly."""
        sizes = Counter(lineage.family for lineage in self.lineages if lineage is not stuck)
        largest = max(_FAMILY_SHARE * len(self.lineages), _SMALL_FAMILY)
        options = []
        for donor in self.lineages:
            if donor is stuck or sizes[donor.family] + 1 > largest:
                continue
            for count, stretch in enumerate(donor.stretches[donor.fixed :], donor.fixed + 1):
                if stretch.flaw > _FAILED or stretch.arrived:  # an exact copy is of no use
                    break
                if stretch.along > stuck.trouble_at + 0.3 and stretch.flaw_ahead < _FAILED:
                    options.append((donor, count))
                    break
        if not options:
            return False
        donor, count = min(options, key=lambda option: sizes[option[0].family])
        stuck.stretches, stuck.family, stuck.failures = donor.stretches[:count], donor.family, 0
        stuck.cues = self.choreography.draw(self.rng, donor.cues, stuck.along)
        self._spare_draws -= 1
        return True
