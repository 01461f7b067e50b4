# The default model's first stage, on all twelve sets. docs/models.md says how the shipped one differed.
# With a GPU, train teacher.yaml first, and add --teacher runs/teacher --batch-size 36 --echoes 3.
network: crack_swift
steps: 50000
batch_size: 7
crop_px: 384
learning_rate: 0.0014
weight_decay: 0.04
crack_share: 0.6
decoy_share: 0.25
slanted_share: 0.15
mixing: 0.13
painted_cracks: 0.13
clutter: 0.33
camera_faults: 0.25
validations: 1
seed: 3
terms: Non-commercial research and education only (DeepCrack, CFD, CamVid); see docs/models.md.
data:
  - {path: deepcrack, share: 22, pavement: all, min_scale: 0.5, max_scale: 2.6}
  - {path: cfd, share: 4, pavement: all, min_scale: 0.45, max_scale: 2.0, figure: f1_2px, teacher_share: 0.4}
  - {path: crack500, share: 9, pavement: all, min_scale: 0.45, max_scale: 1.6, ignore_inside_px: 1, figure: f1_2px, teacher_share: 0.4}
  - {path: cracksc, share: 10, pavement: all, min_scale: 0.5, max_scale: 2.0, ignore_outside_px: 1, figure: f1_2px, teacher_share: 0.4}
  - {path: nha12d, share: 9, pavement: all, min_scale: 0.7, max_scale: 1.7, figure: f1_2px, teacher_share: 0.4}
  - {path: no_crack, share: 2.5, pavement: all, min_scale: 0.5, max_scale: 2.5}
  - {path: highway, share: 16, pavement: all, upright: true, min_scale: 0.7, max_scale: 1.6, figure: f1_2px, teacher_share: 0.4}
  - {path: uav, share: 13, min_scale: 0.6, max_scale: 1.7, figure: f1_2px, teacher_share: 0.4}
  - {path: dam, share: 1, min_scale: 0.6, max_scale: 2.0, figure: f1_2px, teacher_share: 0.4}
  - {path: street, share: 5.5, upright: true, min_scale: 0.9, max_scale: 2.4}
  - {path: walkway, share: 4, upright: true, min_scale: 0.6, max_scale: 2.0}
  - {path: surfaces, share: 2.5, files: cobble|paving|sett, pavement: all, min_scale: 0.8, max_scale: 3}
  - {path: surfaces, share: 1.5, files: grass|gravel, pavement: none, min_scale: 0.8, max_scale: 3}
