title: Flat
description: Level ground, for a plain run.
order: 10
size: [11.2, 6.0]
cell_size: 0.4
waypoints: [[1.0, 3.0], [9.8, 3.0]]
