title: Ledge
description: Get up onto a 1 m ledge.
order: 100
size: [8.8, 6.0]
cell_size: 0.4
blocks:
  - {x: [4.4, 8.8], height: 1.0}
waypoints: [[1.0, 3.0], [7.4, 3.0]]
