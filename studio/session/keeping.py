"""Save the latest candidates with the project, and bring them back when it opens."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject

from parc_lib.motion.casting import character_of
from parc_lib.motion.clip import Clip
from parc_lib.motion.marks import unmet
from parc_lib.motion.placing import ground_crossed, has_changed
from parc_lib.shots.shot import Shot
from studio.document.document import Document
from studio.document.entry import ClipSource
from studio.document.shots import KeptBatch, KeptCandidate
from studio.engine.client import Engine, Job
from studio.engine.protocol import Failure, Generated, ReadCandidates
from studio.session.autosave import Autosave
from studio.session.batch import Batch, Order
from studio.session.following import as_followed
from studio.session.generation import MAX_BATCHES, Generation
from studio.session.redo import Motion

MAX_KEPT = 128  # candidates: those of the newest batches, and of a batch the best


class Keeping(QObject):
    def __init__(
        self, document: Document, engine: Engine, generation: Generation, autosave: Autosave
    ) -> None:
        super().__init__()
        self._document, self._engine = document, engine
        self._generation, self._autosave = generation, autosave
        self._asked: set[str] = set()  # the batches that are listed, or being read
        generation.finished.connect(self._keep_new)
        generation.sorted_out.connect(self._keep)
        document.replaced.connect(self._start_again)
        engine.restarted.connect(self._read)

    def show(self, motion: Motion) -> None:
        """As a batch of one, so that it can be keyed and compared like any candidate."""
        project, clip = self._document.project, motion.clip
        shot, ground = self._followed(clip, motion.shot_id), project.terrain
        if has_changed(ground, ground_crossed(clip, character_of(clip))):
            ground = replace(motion.terrain, id=ground.id, revision=ground.revision - 1)
        made_in = replace(project, terrain=ground)
        order = Order(
            made_in, ground, motion.route, motion.shot_id, shot, None, motion.name, motion.pins
        )

        def add(answer: tuple[list[int], Generated] | Failure | None) -> None:
            if isinstance(answer, tuple) and self._document.project.terrain.id == ground.id:
                self._generation.add(Batch(self._generation.next_number, order, answer[1]))
                self._generation.changed.emit()

        one = KeptCandidate(0, ClipSource.of(clip), unmet=unmet(clip, character_of(clip)))
        self._engine.submit(Job(ReadCandidates((one,)), "Reading", add, add))
        self._generation.requested.emit()

    def _followed(self, clip: Clip, shot_id: str) -> Shot | None:
        named = self._document.project.find_shot(shot_id)
        return as_followed(clip, named.shot) if named else None

    def _keep_new(self, batch: Batch) -> None:
        best = batch.ranking(self._document.project.weights)[:MAX_KEPT]
        batch.sources = {i: ClipSource.of(batch.generated.candidates[i].clip) for i in best}
        self._asked.add(batch.id)
        self._keep(batch)
        self._autosave.put_away(list(batch.sources.values()))

    def _keep(self, batch: Batch) -> None:
        project, order, made = self._document.project, batch.order, batch.generated.candidates
        own = tuple(
            KeptCandidate(batch.numbers[i], source, made[i].moves, made[i].unmet, made[i].strain)
            for i in batch.ranking(project.weights)
            if (source := batch.sources.get(i))
        )
        seed = order.project.generation_seed
        listed = [one for one in project.batches if one.id != batch.id]
        listed.append(KeptBatch(batch.id, batch.number, seed, order.shot_id, order.note, own))
        kept, room = list[KeptBatch](), MAX_KEPT
        for one in sorted(listed, key=lambda one: -one.number)[:MAX_BATCHES]:
            if candidates := one.candidates[:room]:
                kept.insert(0, replace(one, candidates=candidates))
                room -= len(candidates)
        self._document.keep(batches=tuple(kept))

    def _start_again(self) -> None:
        self._asked = set()
        self._read()

    def _read(self) -> None:
        for kept in reversed(self._document.project.batches):
            if kept.id not in self._asked:
                self._asked.add(kept.id)
                answer = partial(self._restore, self._asked, kept)
                self._engine.submit(Job(ReadCandidates(kept.candidates), "Reading", answer, answer))

    def _restore(
        self, asked: set[str], kept: KeptBatch, answer: tuple[list[int], Generated] | Failure | None
    ) -> None:
        if isinstance(answer, Failure):
            asked.discard(kept.id)  # the next engine tries again
        if asked is not self._asked or not isinstance(answer, tuple):
            return
        (numbers, made), project = answer, self._document.project
        clip, terrain = made.candidates[0].clip, project.terrain
        if (crop := clip.terrain) and (crop.id, crop.revision) != (terrain.id, terrain.revision):
            terrain = crop
        shot, route = self._followed(clip, kept.shot_id), Motion(clip, terrain, "").route
        made_in = replace(project, terrain=terrain, generation_seed=kept.seed)
        order = Order(made_in, terrain, route, kept.shot_id, shot, note=kept.note)
        files = {one.number: one.source for one in kept.candidates}
        batch = Batch(kept.number, order, made, id=kept.id, numbers=numbers)
        batch.sources = {index: files[number] for index, number in enumerate(numbers)}
        self._generation.add(batch, show=self._generation.batch is None)
        self._generation.changed.emit()
