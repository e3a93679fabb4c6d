title: Hurdles
description: Vault two 0.8 m hurdles.
order: 90
size: [12.8, 6.0]
cell_size: 0.4
blocks:
  - {x: [4.4, 4.8], height: 0.8}
  - {x: [8.4, 8.8], height: 0.8}
waypoints: [[1.0, 3.0], [11.4, 3.0]]
