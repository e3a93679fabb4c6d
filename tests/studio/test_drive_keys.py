import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from parc_lib.drive.goals import TASKS
from studio.engine.protocol import Order, Stance
from studio.session.drive_feed import Feed
from studio.session.drive_keys import after_click, after_key

STANCE = Stance((1.0, 2.0), math.radians(170), TASKS, {"right_hand": (1.1, 1.7, 0.9)})


def after(keys, stance=STANCE):
    order = Order()
    for key in keys:
        order = after_key(order, key, stance)
    return order


def test_x_cycles_the_goals_and_skips_what_the_model_cannot_follow():
    assert [after("X" * count).task for count in range(1, 5)] == [*TASKS[1:], "idle"]
    armless = replace(STANCE, tasks=TASKS[:3], limbs={})
    assert after("XXX", armless).task == "idle"


def test_each_goal_starts_from_the_present_pose():
    assert after("X").xy == (1, 2)
    steering = after("XXCCXXXX")
    assert (steering.speed, steering.heading, steering.facing) == (0, *[STANCE.facing] * 2)
    assert (*after("XXX").xy, after("XXX").height) == (1.1, 1.7, 0.9)


def test_steering_turns_heading_and_facing_apart_and_neither_changes_the_speed():
    order = after("XXCCCZWWWSDDDA")
    assert order.speed == 0.2
    assert np.degrees([order.heading, order.facing]) == pytest.approx([-170, 150])


def test_speeds_stop_at_their_limits_and_a_location_keeps_its_place_and_pace():
    assert (after("XX" + "C" * 60).speed, after("XXZ").speed) == (5, 0)
    assert (after("X").pace, after("X" + "C" * 60).pace, after("X" + "Z" * 60).pace) == (
        1.5,
        5,
        0.1,
    )
    assert after("XC").xy == (1, 2) and after("XCXXXX").pace == 1.6


def test_targets_move_along_the_worlds_axes():
    assert after("XWWSDD").xy == pytest.approx((1.2, 1.6))
    reach = after("XXXSAUUUI")
    assert (*reach.xy, reach.height) == pytest.approx((0.9, 1.9, 1.1))
    assert after("XXX" + "I" * 20).height == 0


@pytest.mark.parametrize(
    ("before", "ignored"), [("", "WSADCZUI"), ("X", "UI"), ("XX", "UI"), ("XXX", "CZ")]
)
def test_a_key_that_means_nothing_gives_no_new_order(before, ignored):
    order = after(before)
    assert all(after_key(order, key, STANCE) is order for key in ignored)


def test_a_click_goes_there_or_heads_there_or_moves_the_reach():
    assert after_click(Order(), (3, 4), (0, 0)) == Order("location", (3, 4))
    strafing = after_click(after("XXCAAA"), (1, 5), (1, 2))
    assert np.degrees([strafing.heading, strafing.facing]) == pytest.approx([90, 120])
    assert after_click(after("XXX"), (3, 4), (0, 0)) == replace(after("XXX"), xy=(3, 4))


def frame_at(x):
    return SimpleNamespace(body_pos=np.array([[x, 0.0, 1]]), body_rot=np.array([[0, 0, 0, 1.0]]))


def test_the_clock_blends_frames_and_asks_for_only_a_few_ahead():
    feed = Feed(frame_at(0))
    assert (feed.ask(0.05), feed.ask(0.05)) == (4, 0)
    for x in range(1, 5):
        feed.add(frame_at(x))
    feed.advance(0.05)
    assert feed.poses.body_pos[0, 0, 0, 0] == pytest.approx(1.5)
    assert feed.real_time_factor == pytest.approx(1) and feed.ask(0.05) == 2


def test_time_slows_when_frames_come_late_and_does_not_hurry_afterwards():
    feed = Feed(frame_at(0))
    for x in range(1, 41):
        feed.add(frame_at(x))
        feed.advance(0.1)
    assert feed.position == 40 and feed.real_time_factor == pytest.approx(1 / 3)
    for x in range(41, 51):
        feed.add(frame_at(x))
    feed.advance(0.1)
    assert feed.position == pytest.approx(43)
