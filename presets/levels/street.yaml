title: Street (solids)
description: Cross the road, vault the barrier, climb the steps, and run through the arcade.
order: 3
solids:
  - {name: Road, at: [13, 7, -0.4], size: [26, 14, 0.4], colour: "#4b4f57"}
  - {name: West pavement, at: [1.5, 7, 0], size: [3, 14, 0.12], colour: "#a5a39d"}
  - {name: East pavement, at: [11.5, 7, 0], size: [7, 14, 0.12], colour: "#a5a39d"}
  - {name: Line 1, at: [5.5, 2, 0], size: [0.15, 2, 0.004], colour: "#e9e6da"}
  - {name: Line 2, at: [5.5, 7, 0], size: [0.15, 2, 0.004], colour: "#e9e6da"}
  - {name: Line 3, at: [5.5, 12, 0], size: [0.15, 2, 0.004], colour: "#e9e6da"}
  - {name: Barrier, kind: rail, at: [10.2, 7, 0.12], size: [13.6, 0.06, 0.9], turn: 90, colour: "#d9a441"}
  - {name: Steps, kind: stairs, at: [16.28, 5, 0.12], size: [2.56, 4, 1.36], steps: 8, colour: "#c3bfb4"}
  - {name: Terrace, at: [21.78, 7, 0], size: [8.44, 14, 1.48], colour: "#b5ab99"}
  - {name: South planter, at: [16.28, 1.5, 0], size: [2.56, 3, 1.9], colour: "#6f8f5a"}
  - {name: North planter, at: [16.28, 10.5, 0], size: [2.56, 7, 1.9], colour: "#6f8f5a"}
  - {name: South handrail, kind: rail, at: [16.6, 3.2, 0.82], size: [2.9, 0.05, 0.9], tilt: [0, -28], colour: "#30353d"}
  - {name: North handrail, kind: rail, at: [16.6, 6.8, 0.82], size: [2.9, 0.05, 0.9], tilt: [0, -28], colour: "#30353d"}
  - {name: Hall, at: [23.5, 11, 1.48], size: [5, 6, 4.2], colour: "#b0705a"}
  - {name: Arcade, at: [23.5, 5.2, 4.2], size: [5, 5.6, 0.5], colour: "#d8d2c4"}
  - {name: Column 1, kind: cylinder, at: [21.4, 2.8, 1.48], size: [0.45, 0.45, 2.72], colour: "#d8d2c4"}
  - {name: Column 2, kind: cylinder, at: [25.6, 2.8, 1.48], size: [0.45, 0.45, 2.72], colour: "#d8d2c4"}
  - {name: Van, at: [6.8, 10.6, 0.25], size: [4.2, 1.8, 1.7], turn: 86, colour: "#4f86b8"}
  - {name: Front wheels, kind: cylinder, at: [5.78, 12, 0.35], size: [0.7, 0.7, 2.1], tilt: [0, 90], turn: -4, colour: "#1f2227"}
  - {name: Back wheels, kind: cylinder, at: [5.66, 9.4, 0.35], size: [0.7, 0.7, 2.1], tilt: [0, 90], turn: -4, colour: "#1f2227"}
  - {name: Bench, at: [13, 10.5, 0.12], size: [0.6, 2, 0.45], colour: "#8a5f3d"}
  - {name: Lamp post, kind: cylinder, at: [8.6, 1.5, 0.12], size: [0.12, 0.12, 4], colour: "#30353d"}
  - {name: Lamp, at: [8.2, 1.5, 4.05], size: [1, 0.22, 0.12], colour: "#e9e6da"}
waypoints: [[1.5, 4], [24.5, 5.5]]
