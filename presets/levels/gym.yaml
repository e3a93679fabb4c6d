title: Gym (solids)
description: Over a box and a bar, under the gallery, then up the ramp and back across it.
order: 2
solids:
  - {name: Floor, at: [14, 6, -0.3], size: [28, 12, 0.3], colour: "#b98f5e"}
  - {name: Back wall, at: [14, 12.1, -0.3], size: [28, 0.2, 4.8], colour: "#c9cdd2"}
  - {name: End wall, at: [28.1, 6.1, -0.3], size: [0.2, 12.2, 4.8], colour: "#c9cdd2"}
  - {name: Vault box, at: [6, 3.5, 0], size: [0.6, 3.6, 0.9], turn: -12, colour: "#c8553d"}
  - {name: Bar, kind: rail, at: [11.5, 3.5, 0], size: [5.6, 0.06, 0.95], turn: 90, colour: "#e8c547"}
  - {name: Gallery, at: [17, 6.5, 2.3], size: [2.6, 11, 0.2], colour: "#5c7fa3"}
  - {name: Gallery rail, kind: rail, at: [15.8, 6.5, 2.5], size: [10.8, 0.05, 1], turn: 90, colour: "#d9dde4"}
  - {name: Pillar 1, kind: cylinder, at: [16, 1.3, 0], size: [0.25, 0.25, 2.3], colour: "#3f4652"}
  - {name: Pillar 2, kind: cylinder, at: [18, 1.3, 0], size: [0.25, 0.25, 2.3], colour: "#3f4652"}
  - {name: Pillar 3, kind: cylinder, at: [16, 7, 0], size: [0.25, 0.25, 2.3], colour: "#3f4652"}
  - {name: Pillar 4, kind: cylinder, at: [18, 7, 0], size: [0.25, 0.25, 2.3], colour: "#3f4652"}
  - {name: Ramp, kind: ramp, at: [21.3, 9.5, 0], size: [6, 2.4, 2.5], turn: 180, colour: "#5c7fa3"}
  - {name: Low block, at: [4, 9.5, 0], size: [2, 2, 0.5], turn: 25, colour: "#4f9d8a"}
  - {name: Middle block, at: [7.2, 9.8, 0], size: [2, 2, 1], turn: -10, colour: "#4f9d8a"}
  - {name: High block, at: [10.4, 10, 0], size: [2.2, 2.2, 1.6], turn: 40, colour: "#4f9d8a"}
  - {name: Beam, at: [13.4, 9.6, 1.4], size: [0.25, 4.8, 0.25], colour: "#e8c547"}
  - {name: Beam post, at: [13.4, 7.3, 0], size: [0.2, 0.2, 1.4], colour: "#3f4652"}
  - {name: Wedge, kind: ramp, at: [24.5, 2, 0], size: [2.2, 1.6, 0.7], turn: -30, colour: "#c8553d"}
waypoints: [[1.5, 3.5], [6, 3.5, 0.9], [9, 3.2], [14, 3.2], [25.6, 8.2], [17.2, 3.5, 2.5]]
