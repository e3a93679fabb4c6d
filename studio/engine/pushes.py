"""Whatever is made from a pushed recording is as unfit to learn from as that is."""

from dataclasses import replace

from parc_lib.motion.clip import PUSHED, Clip


def marked_like(made: Clip, source: Clip | None) -> Clip:
    if source is None or not source.origin.settings.get(PUSHED):
        return made
    settings = made.origin.settings | {PUSHED: True}
    return replace(made, origin=replace(made.origin, settings=settings))
