title: Kerb
description: Step up onto a 0.3 m kerb and keep going.
order: 20
size: [10.0, 6.0]
cell_size: 0.4
blocks:
  - {x: [4.4, 10.0], height: 0.3}
waypoints: [[1.0, 3.0], [8.6, 3.0]]
