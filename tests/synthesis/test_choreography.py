import numpy as np
import pytest

from parc_lib.errors import InputError
from parc_lib.generator.repertoire import Fit, Repertoire
from parc_lib.motion.asked import AskedMove
from parc_lib.motion.obstacles import FAR
from parc_lib.motion.recognition import find_moves
from parc_lib.pipeline.suite import make_move_trial
from parc_lib.synthesis.choreography import Choreography
from parc_lib.synthesis.generate import generate
from parc_lib.synthesis.refined import refine_best
from parc_lib.synthesis.settings import GenerationSettings
from parc_lib.synthesis.track import Track
from parc_lib.terrain.heightfield import Terrain

FITS = (
    Fit("speed_vault", (0.6, 1.1), (0.2, 0.9), (-0.2, 0.1), 1.0, 50),
    Fit("dash_vault", (0.7, 1.3), (0.2, 0.9), (-0.2, 0.1), 1.0, 50),
    Fit("mantle", (0.8, 1.5), (1.0, FAR), None, 0.5, 50),
    Fit("stairs", (0.15, 0.3), (0.3, 0.6), (0.3, 0.6), 0.5, 50),
    Fit("duck", (0, 0), (FAR, FAR), None, 1.0, 50),
)
KNOWN = Repertoire(tuple(fit.name for fit in FITS), FITS)


def course(**spans):
    """Along y = 2, on cells of 0.4 m. A hurdle from x = 5.8 to 6.2, and whatever else."""
    terrain = Terrain.flat((60, 10))
    terrain.heights[15] = 0.85
    for first, height in spans.values():
        terrain.heights[first:] = height
    return terrain


def straight(terrain, end, y):
    xy = np.linspace([1, y], [end, y], 100)
    return np.column_stack([xy, terrain.height_at(xy)])


def planned(terrain, *asked):
    track = Track(straight(terrain, 22, 2), terrain)
    return Choreography(KNOWN, terrain, track, [AskedMove.parse(text) for text in asked])


def drawn(choreography):
    return {
        tuple(cue.name for cue in choreography.draw(np.random.default_rng(n))) for n in range(20)
    }


def test_unasked_each_obstacle_gets_any_move_that_fits():
    expected = {("speed_vault", "mantle"), ("dash_vault", "mantle")}
    assert drawn(planned(course(ledge=(40, 1.2)))) == expected


@pytest.mark.parametrize(("cells", "expected"), [(2, "kong_vault"), (5, "step_up kong_vault")])
def test_a_hurdle_is_vaulted_but_a_platform_may_be_stepped_on(cells, expected):
    terrain = Terrain.flat((60, 10))
    terrain.heights[15 : 15 + cells] = 0.8
    fits = (
        Fit("kong_vault", (0.4, 0.9), (0.4, 2.6), (-0.2, 0.1), 1.0, 50),
        Fit("step_up", (0.2, 1.1), (0.4, FAR), None, 0.5, 200),
    )
    known, track = Repertoire(("kong_vault", "step_up"), fits), Track(straight(terrain, 22, 2))
    first = {names[0] for names in drawn(Choreography(known, terrain, track))}
    assert first == set(expected.split())


def test_a_mantle_is_refused_at_a_rise_that_makes_it_a_wall_climb():
    assert drawn(planned(course(ledge=(40, 1.58)), "mantle@16,2"))
    with pytest.raises(InputError, match="mantle takes"):
        planned(course(ledge=(40, 1.63)), "mantle@16,2")


def test_a_roll_is_refused_where_the_path_ends_in_the_middle_of_it():
    known = Repertoire(("roll",), (Fit("roll", (-1.5, -0.4), (FAR, FAR), None, 4.8, 50),))
    terrain, asked = course(fall=(30, -1.0)), [AskedMove.parse("roll@11.8,2")]
    assert Choreography(known, terrain, Track(straight(terrain, 16.5, 2), terrain), asked)
    with pytest.raises(InputError, match=r"needs 4.0 m more of the path, not 3.[12]"):
        Choreography(known, terrain, Track(straight(terrain, 15, 2), terrain), asked)


def test_a_flight_of_stairs_is_one_move_wherever_it_is_asked_for():
    terrain = course(**{f"tread{n}": (30 + n, 0.2 * (n + 1)) for n in range(6)})
    _, stairs = planned(terrain, "stairs@13.4,2").draw(None)
    assert (stairs.along, stairs.last_edge) == pytest.approx((10.8, 12.8), abs=0.1)


@pytest.mark.parametrize("x", [5.2, 6.0, 6.6])
def test_an_asked_move_is_always_cued_at_the_near_edge(x):
    choreography = planned(course(), f"dash_vault@{x},2.3", "duck@15,2")
    assert drawn(choreography) == {("dash_vault", "duck")}
    assert choreography.draw(None)[0].place == pytest.approx([5.8, 2, 0.85], abs=0.1)


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        (["speed_vault@16,2"], "rise of 1.90 m, but speed_vault takes a rise of 0.6 to 1.1 m, 0.2"),
        (["mantle@11,2"], "meets level ground, but mantle takes a rise of 0.8 to 1.5 m"),
        (["speed_vault@6,9"], "7.0 m from the path"),
        (["backflip@6,2"], "no move 'backflip', only walk, run, dash_vault"),
        (["speed_vault@6,2", "dash_vault@6,2"], "both asked for"),
    ],
)
def test_a_move_that_cannot_be_made_is_refused_with_what_it_takes(asked, cause):
    with pytest.raises(InputError, match=cause):
        planned(course(wall=(40, 1.9)), *asked)


@pytest.mark.parametrize("name", ["speed_vault", "dash_vault", "kong_vault", "reverse_vault"])
def test_the_shipped_generator_vaults_as_it_is_asked_to(shipped_generator, character, name):
    terrain = Terrain.flat((32, 16))
    terrain.heights[15:17] = 0.8
    asked, settings = [AskedMove(name, (6, 3))], GenerationSettings(candidates=8)
    ranked = generate(shipped_generator, terrain, straight(terrain, 11, 3), settings, moves=asked)
    [(_, best)] = refine_best(ranked, 1, character)
    assert best.scores.faults() == {}
    assert [move.name for move in find_moves(best.clip, character)] == [name]
    hands = best.clip.body_poses(character)[0][:, list(character.hands)]
    assert (abs(hands - [6.2, 3, 0.8]) < [0.45, 1, 0.1]).all(-1).any()


def test_a_jump_that_refinement_shortens_gives_way_to_a_draft_with_another(shipped_generator):
    trial, xy = make_move_trial(shipped_generator.repertoire.of("jump")[0], 2, 1)
    asked = [AskedMove("jump", xy)]
    drafts = generate(shipped_generator, trial.terrain, trial.path, seed=2, moves=asked)
    [(_, best)] = refine_best(drafts, 1, shipped_generator.character)
    assert [move.name for move in best.moves] == ["jump"] and best.scores.is_clean()
