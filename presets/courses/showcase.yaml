title: Obstacle run
description: A kerb, a platform, a turn to the left, stairs and a 1 m drop.
order: 0
size: [16.4, 14.0]
cell_size: 0.4
blocks:
  # The run
  - {x: [4.0, 4.8], y: [0.8, 4.4], height: 0.3}
  - {x: [7.2, 9.2], y: [0.4, 4.8], height: 0.6}
  - {x: [11.2, 14.8], y: [6.4, 8.0], height: 0.2, rise: [0, 0.2]}
  - {x: [11.2, 14.8], y: [8.0, 10.0], height: 1.0}
  # Scenery
  - {x: [0.8, 5.6], y: [9.2, 13.2], height: 0.5}
  - {x: [0.8, 4.0], y: [10.4, 13.2], height: 1.1}
  - {x: [0.8, 2.4], y: [11.6, 13.2], height: 1.8}
  - {x: [6.8, 8.8], y: [11.2, 13.2], height: 1.4}
  - {x: [6.8, 8.8], y: [7.6, 9.6], height: -0.6}
  - {x: [1.6, 4.8], y: [6.8, 7.6], height: 0.8}
  - {x: [14.4, 15.6], y: [0.8, 2.0], height: 0.5}
waypoints: [[1.0, 2.6], [6.2, 2.6], [10.6, 2.6], [13.0, 5.0], [13.0, 9.0], [13.0, 12.6]]
