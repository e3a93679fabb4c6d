"""A project names the files inside it from its own folder, so that it can be moved or copied."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from studio.document.project import Project
from studio.document.take import Take


def as_stored(project: Project, home: Path | None) -> Project:
    def shorten(place: str) -> str:
        for path in (Path(place), Path(place).resolve()):  # it may have been chosen through a link
            if home and path.is_relative_to(home):
                return path.relative_to(home).as_posix()
        return place

    return _with_models(project, shorten)


def as_found(project: Project, home: Path | None) -> Project:
    return _with_models(project, lambda place: str(home / place) if home else place)


def _with_models(project: Project, move: Callable[[str], str]) -> Project:
    def moved(take: Take) -> Take:
        if take.request is None or (policy := take.request.settings.policy) is None:
            return take
        settings = take.request.settings.changed(policy=move(str(policy)))
        return replace(take, request=replace(take.request, settings=settings))

    return replace(
        project,
        generator=project.generator and move(project.generator),
        policy=project.policy and move(project.policy),
        takes=tuple(map(moved, project.takes)),
    )
