# Stand, walk, run, vault, jump, climb, drop and roll, and stop on a mark.
terrain: ../courses/rooftop.yaml
waypoints:
- {xy: [1.0, 3.0], speed: 0}
- {xy: [2.4, 3.0], speed: 1.3}
- {xy: [5.6, 3.0], speed: 3.6}
- {xy: [9.4, 3.0], move: speed_vault}
- {xy: [15.4, 3.0], move: jump}
- {xy: [20.8, 3.0], move: wall_climb}
- {xy: [24.4, 3.0], move: roll}
- {xy: [30.4, 3.0], speed: 0, facing: 135}
