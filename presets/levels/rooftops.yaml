title: Rooftops (solids)
description: Vault a duct, leap an alley, duck a pipe, and take the ramp to the next roof.
order: 1
solids:
  - {name: West roof, at: [6.5, 4, -6], size: [13, 8, 6], colour: "#8d8f96"}
  - {name: Middle roof, at: [20.8, 4, -6], size: [12.4, 8, 5.7], colour: "#9a7f70"}
  - {name: East roof, at: [31, 4, -6], size: [8, 10, 6.9], colour: "#7d8a94"}
  - {name: West parapet, at: [0.15, 4, 0], size: [0.3, 8, 0.5], colour: "#b9b6ae"}
  - {name: North parapet, at: [6.65, 7.85, 0], size: [12.7, 0.3, 0.5], colour: "#b9b6ae"}
  - {name: South parapet, at: [6.65, 0.15, 0], size: [12.7, 0.3, 0.5], colour: "#b9b6ae"}
  - {name: Stair house, at: [2.2, 6.4, 0], size: [3, 2.4, 2.5], colour: "#b07a5f"}
  - {name: Stair house roof, at: [2.2, 6.3, 2.5], size: [3.3, 2.9, 0.12], colour: "#5b5f68"}
  - {name: Duct, at: [7, 3.6, 0], size: [0.6, 5.6, 0.85], turn: 10, colour: "#c5ccd3"}
  - {name: Chiller, at: [6.7, 6.7, 0], size: [1.6, 1.4, 1.6], turn: 10, colour: "#aeb8c0"}
  - {name: Fan, kind: cylinder, at: [6.7, 6.7, 1.6], size: [1, 1, 0.15], colour: "#4c525c"}
  - {name: Skylight, kind: ramp, at: [10.4, 6.4, 0], size: [1.4, 2.2, 0.5], turn: 90, colour: "#7fb6d6"}
  - {name: Pipe, kind: cylinder, at: [19.5, 7.6, 1.35], size: [0.36, 0.36, 7.2], tilt: [90, 0], colour: "#d0a23f"}
  - {name: South riser, kind: cylinder, at: [19.5, 0.4, -0.3], size: [0.44, 0.44, 1.9], colour: "#d0a23f"}
  - {name: North riser, kind: cylinder, at: [19.5, 7.6, -0.3], size: [0.44, 0.44, 1.9], colour: "#d0a23f"}
  - {name: Ramp, kind: ramp, at: [25.25, 3.6, -0.3], size: [3.5, 2.4, 1.2], colour: "#b9a27c"}
  - {name: Crate, at: [23, 6.6, -0.3], size: [1.2, 1.2, 1], turn: 32, colour: "#b9a27c"}
  - {name: Tank stand, at: [32.6, 7, 0.9], size: [2, 2, 0.8], turn: 20, colour: "#5b5f68"}
  - {name: Water tank, kind: cylinder, at: [32.6, 7, 1.7], size: [2.4, 2.4, 2.2], colour: "#a06f4e"}
  - {name: East rail, kind: rail, at: [34.85, 4, 0.9], size: [9.8, 0.05, 1.05], turn: 90, colour: "#d9dde4"}
  - {name: South rail, kind: rail, at: [31, -0.85, 0.9], size: [7.7, 0.05, 1.05], colour: "#d9dde4"}
waypoints: [[2, 3], [32.5, 3.4]]
