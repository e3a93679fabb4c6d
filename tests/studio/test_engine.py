import dataclasses
import multiprocessing
import subprocess
import sys
import threading

import numpy as np
import pytest

from parc_lib.errors import ParcError
from parc_lib.planning.astar import plan_path
from parc_lib.planning.settings import PlannerSettings
from parc_lib.terrain.heightfield import Terrain
from studio.document.shots import through
from studio.engine import protocol
from studio.engine.client import MAX_FAILED_STARTS, Engine, Job
from studio.engine.ending import route_for_ending
from studio.engine.handlers import HANDLERS
from studio.engine.lane import Lane
from studio.engine.link import Inbox
from studio.engine.protocol import Command, Failure, PlanEnding, PlanPath, Progress, Result


def plan():
    return PlanPath(Terrain.flat((4, 4)), through(((0, 0), (1, 1))), PlannerSettings(), 0)


def summary(events):
    return [(type(event), event.id) for event in events]


def test_every_message_is_frozen_and_every_command_has_a_handler():
    messages = [kind for kind in vars(protocol).values() if dataclasses.is_dataclass(kind)]
    assert messages and all(kind.__dataclass_params__.frozen for kind in messages)
    assert set(Command.__subclasses__()) == set(HANDLERS)


def test_a_newer_plan_replaces_a_waiting_one_and_each_ends_once():
    events, older, newer = [], plan(), plan()
    lane = Lane(HANDLERS, events.append)
    lane.add(older)
    lane.add(newer)
    lane.run_next()
    lane.cancel(newer.id)
    assert summary(events) == [(Failure, older.id), (Progress, newer.id), (Result, newer.id)]
    assert events[0].cancelled and events[2].value.route.cost > 0


def test_cancelling_stops_a_running_command_and_lets_it_clean_up():
    events, command = [], Command()

    def endless(command):
        try:
            while True:
                yield Progress(command.id, 0.5)
                lane.cancel(command.id)
        finally:
            events.append("cleaned up")

    lane = Lane({Command: endless}, events.append)
    lane.add(command)
    lane.run_next()
    assert events[-2:] == ["cleaned up", Failure(command.id, "Cancelled.", cancelled=True)]


@pytest.mark.parametrize(
    ("error", "message"),
    [(ParcError("Too steep."), "Too steep."), (KeyError(3), "Unexpected KeyError: 3")],
)
def test_an_error_ends_only_its_own_command(error, message):
    def failing(command):
        yield Progress(command.id, 0)
        raise error

    events, bad, good = [], Command(), plan()
    lane = Lane(HANDLERS | {Command: failing}, events.append)
    for command in (bad, good):
        lane.add(command)
        lane.run_next()
    assert events[1] == Failure(bad.id, message) and isinstance(events[-1], Result)


def test_background_work_gives_way_to_slow_work():
    events, first, second = [], plan(), plan()
    slow = Lane(HANDLERS, events.append)
    background = Lane(HANDLERS, events.append, gives_way_to=[slow])
    slow.add(first)
    background.add(second)
    waiting = threading.Thread(target=background.run_next, daemon=True)
    waiting.start()
    slow.run_next()
    waiting.join()
    assert [event.id for event in events] == [first.id, first.id, second.id, second.id]


def test_a_lane_tidies_up_only_once_nothing_waits():
    events, first, second = [], Command(), Command()

    def at_once(command):
        yield from ()

    lane = Lane({Command: at_once}, events.append)
    lane.add(first)
    lane.add(second)
    with pytest.raises(SystemExit):
        lane.serve_forever(sys.exit)
    assert [event.id for event in events] == [first.id, second.id]


def test_an_ending_from_the_middle_of_a_jump_keeps_the_landing_and_avoids_a_new_wall():
    heights = np.zeros((24, 9))
    heights[6:9] = -3
    before, ends = Terrain(heights), ((0.4, 1.6), (8.8, 1.6))
    settings = PlannerSettings(uniform_cost_max=0)
    old = plan_path(before, ends, settings)
    ((_, landing),) = old.jumps
    heights[15, 1:] = 5
    after, trail = Terrain(heights), np.linspace([0.4, 1.6, 1], [2.8, 1.6, 1], 30)
    new = route_for_ending(PlanEnding(after, before, old.nodes, trail, ends, settings, 0))
    np.testing.assert_allclose(new.nodes[: landing + 1], old.nodes[: landing + 1], atol=1e-6)
    assert new.jumps == old.jumps and after.height_at(new.nodes).max() == 0


def test_unread_previews_are_superseded_but_results_never_are():
    inbox = Inbox()
    for event in (
        Progress(1, 0.1),
        Progress(2, 0.1),
        Progress(1, 0.2),
        Result(2, ""),
        Result(3, ""),
    ):
        inbox.put(event)
    events = inbox.take_all()
    assert summary(events) == [(Progress, 1), (Result, 2), (Result, 3)]
    assert events[0].fraction == 0.2 and not inbox.take_all()


def test_an_engine_that_keeps_dying_as_it_starts_is_not_restarted_for_ever(qtbot):
    engine, messages, failures = Engine(), [], []
    engine.troubled.connect(messages.append)
    engine.start()
    for deaths in range(1, MAX_FAILED_STARTS + 1):
        next(c for c in multiprocessing.active_children() if c.pid == engine.pid).kill()
        qtbot.waitUntil(lambda deaths=deaths: len(messages) == deaths, timeout=60_000)
    assert engine.state == "stopped" and "Restart" in messages[-1]
    engine.submit(Job(plan(), "Planning", pytest.fail, failures.append))
    assert len(failures) == 1


def test_the_engine_exits_when_the_window_dies():
    code = (
        "import os, threading; from studio.engine.link import Link;"
        "from studio.engine.child import Child;"
        "heard = threading.Event(); link = Link(Child(), heard.set); heard.wait();"
        "print(link.process.is_alive(), flush=True); os._exit(9)"
    )
    # The engine inherits the output pipe, so this returns only once it has gone too.
    result = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE, timeout=150)
    assert result.stdout.strip() == b"True"
