title: Gaps
description: Jump two deep trenches, 0.8 m and 1.2 m wide.
order: 80
size: [13.6, 6.0]
cell_size: 0.4
blocks:
  - {x: [4.4, 5.2], height: -3.0}
  - {x: [8.4, 9.6], height: -3.0}
waypoints: [[1.0, 3.0], [12.2, 3.0]]
