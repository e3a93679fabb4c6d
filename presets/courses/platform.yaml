title: Platform
description: Up onto a 0.6 m platform, across it and down.
order: 30
size: [10.8, 6.0]
cell_size: 0.4
blocks:
  - {x: [4.4, 6.8], height: 0.6}
waypoints: [[1.0, 3.0], [9.4, 3.0]]
