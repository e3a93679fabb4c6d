title: Rooftop chase
description: Vault a wall, jump a gap, climb two metres, and drop from the far side.
order: 5
size: [32.0, 6.0]
cell_size: 0.4
blocks:
  - {x: [9.2, 9.6], y: [0.8, 5.2], height: 0.9}
  - {x: [14.4, 16.4], height: -3.0}
  - {x: [20.8, 24.4], height: 2.0}
  - {x: [24.4, 32.0], height: 1.0}
waypoints: [[1.0, 3.0], [9.4, 3.0], [30.4, 3.0]]
