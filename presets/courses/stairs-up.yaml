title: Stairs up
description: Six steps up, each 0.2 m high and 0.4 m deep.
order: 50
size: [10.4, 6.0]
cell_size: 0.4
blocks:
  - {x: [4.4, 6.4], height: 0.2, rise: [0.2, 0]}
  - {x: [6.4, 10.4], height: 1.2}
waypoints: [[1.0, 3.0], [9.0, 3.0]]
