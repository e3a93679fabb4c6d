title: Slalom
description: Weave between three pillars that are too tall to climb.
order: 70
size: [16.4, 6.8]
cell_size: 0.4
blocks:
  - {x: [4.4, 5.2], y: [2.4, 3.6], height: 2.4}
  - {x: [8.0, 8.8], y: [3.2, 4.4], height: 2.4}
  - {x: [11.6, 12.4], y: [2.4, 3.6], height: 2.4}
waypoints: [[1.0, 3.4], [4.6, 4.6], [8.2, 2.2], [11.8, 4.6], [15.0, 3.4]]
