title: Drop
description: Run off a 1 m edge and land.
order: 40
size: [10.0, 6.0]
cell_size: 0.4
blocks:
  - {x: [0.0, 4.4], height: 1.0}
waypoints: [[1.0, 3.0], [8.6, 3.0]]
