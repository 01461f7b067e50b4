# The default model's second stage. Large crops teach it the inside of a frame, far from any border.
# Train crack_swift_base.yaml first, with --output runs/crack_swift_base.
network: crack_swift
start_from: runs/crack_swift_base
steps: 4500
batch_size: 8
crop_px: 320
learning_rate: 0.0015
weight_decay: 0.04
crack_share: 0.6
decoy_share: 0.2
validations: 3
seed: 1
terms: Non-commercial research and education only (DeepCrack, CFD); see docs/models.md.
data:
  - {path: deepcrack, share: 0.42, min_scale: 0.6, max_scale: 2.6}
  - {path: cfd, share: 0.08, min_scale: 0.55, max_scale: 2.0, figure: f1_2px}
  - {path: crack500, share: 0.20, min_scale: 0.45, max_scale: 1.6, ignore_inside_px: 2, figure: f1_2px}
  - {path: cracksc, share: 0.12, min_scale: 0.6, max_scale: 2.0, ignore_outside_px: 1, figure: f1_2px}
  - {path: nha12d, share: 0.11, min_scale: 0.7, max_scale: 1.7, figure: f1_2px}
  - {path: no_crack, share: 0.07, min_scale: 0.5, max_scale: 2.5}
