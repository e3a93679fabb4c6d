# Unitree's G1. It fills in what a model of that name leaves out.
# Torques, speeds and rotor inertias are Unitree's figures, as mjlab lists them. The gains are ours.
model: "*g1_*dof*"
roles:
  pelvis: pelvis
  chest: torso_link
  left_thigh: left_hip_yaw_link
  left_shin: left_knee_link
  left_foot: left_ankle_roll_link
  right_thigh: right_hip_yaw_link
  right_shin: right_knee_link
  right_foot: right_ankle_roll_link
motors:
  "*_hip_pitch_joint": {torque: 88, speed: 32, armature: 0.01018, stiffness: 250, damping: 12}
  "*_hip_roll_joint": {torque: 139, speed: 20, armature: 0.0251, stiffness: 300, damping: 15}
  "*_hip_yaw_joint": {torque: 88, speed: 32, armature: 0.01018, stiffness: 150, damping: 6}
  "*_knee_joint": {torque: 139, speed: 20, armature: 0.0251, stiffness: 350, damping: 15}
  "*_ankle_*_joint": {torque: 50, speed: 37, armature: 0.00722, stiffness: 120, damping: 4}
  "waist_*_joint": {torque: 50, speed: 37, armature: 0.00722, stiffness: 200, damping: 10}
  "waist_yaw_joint": {torque: 88, speed: 32, armature: 0.01018}
  "*_shoulder_*_joint": {torque: 25, speed: 37, armature: 0.00361, stiffness: 80, damping: 4}
  "*_elbow_joint": {torque: 25, speed: 37, armature: 0.00361, stiffness: 80, damping: 3}
  "*_wrist_*_joint": {torque: 5, speed: 22, armature: 0.00425, stiffness: 20, damping: 1}
  "*_wrist_roll_joint": {torque: 25, speed: 37, armature: 0.00361}
