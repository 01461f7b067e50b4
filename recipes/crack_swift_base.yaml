# The default model's first stage, on all twelve sets. docs/models.md says how the shipped one differed.
# With a GPU, train teacher.yaml first, and add --teacher runs/teacher --batch-size 36 --echoes 3.
network: crack_swift
steps: 40000
batch_size: 7
crop_px: 384
learning_rate: 0.0025
weight_decay: 0.04
crack_share: 0.6
decoy_share: 0.2
validations: 2
terms: Non-commercial research and education only (DeepCrack, CFD, CamVid); see docs/models.md.
data:
  - {path: deepcrack, share: 25, pavement: all, min_scale: 0.5, max_scale: 2.4}
  - {path: cfd, share: 5, pavement: all, min_scale: 0.5, max_scale: 2.2, figure: f1_2px, teacher_share: 0.4}
  - {path: crack500, share: 10, pavement: all, min_scale: 0.4, max_scale: 1.6, ignore_inside_px: 1, figure: f1_2px, teacher_share: 0.4}
  - {path: cracksc, share: 8, pavement: all, min_scale: 0.55, max_scale: 2.2, ignore_outside_px: 1, figure: f1_2px, teacher_share: 0.4}
  - {path: nha12d, share: 7, pavement: all, min_scale: 0.7, max_scale: 1.8, figure: f1_2px, teacher_share: 0.4}
  - {path: no_crack, share: 3.5, pavement: all, min_scale: 0.5, max_scale: 2.5}
  - {path: highway, share: 15, pavement: all, upright: true, min_scale: 0.7, max_scale: 1.7, figure: f1_2px, teacher_share: 0.4}
  - {path: uav, share: 13, min_scale: 0.55, max_scale: 1.8, figure: f1_2px, teacher_share: 0.4}
  - {path: dam, share: 1.5, min_scale: 0.6, max_scale: 2.0, figure: f1_2px, teacher_share: 0.4}
  - {path: street, share: 6, upright: true, min_scale: 0.9, max_scale: 2.4}
  - {path: walkway, share: 6, upright: true, min_scale: 0.6, max_scale: 2.0}
  - {path: surfaces, share: 3, files: cobble|paving|sett, pavement: all, min_scale: 0.8, max_scale: 3}
  - {path: surfaces, share: 1.5, files: grass|gravel, pavement: none, min_scale: 0.8, max_scale: 3}
