title: Stairs down
description: Six steps down, each 0.2 m high and 0.4 m deep.
order: 60
size: [10.4, 6.0]
cell_size: 0.4
blocks:
  - {x: [0.0, 4.4], height: 1.2}
  - {x: [4.4, 6.4], height: 1.0, rise: [-0.2, 0]}
waypoints: [[1.0, 3.0], [9.0, 3.0]]
