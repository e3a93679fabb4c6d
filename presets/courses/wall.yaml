title: Wall
description: Climb a 2 m wall and carry on along its top.
order: 110
size: [8.8, 6.0]
cell_size: 0.4
blocks:
  - {x: [4.4, 8.8], height: 2.0}
waypoints: [[1.0, 3.0], [7.4, 3.0]]
