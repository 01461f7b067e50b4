# The default model's first stage, on all six sets. Its weights are not shipped.
network: crack_swift
steps: 48000
batch_size: 18
crop_px: 192
learning_rate: 0.006
weight_decay: 0.04
crack_share: 0.65
decoy_share: 0.2
validations: 6
terms: Non-commercial research and education only (DeepCrack, CFD); see docs/models.md.
data:
  - {path: deepcrack, share: 0.35, min_scale: 0.5, max_scale: 2.0}
  - {path: cfd, share: 0.09, min_scale: 0.55, max_scale: 2.0, figure: f1_2px}
  - {path: crack500, share: 0.22, min_scale: 0.45, max_scale: 1.6, ignore_inside_px: 2, figure: f1_2px}
  - {path: cracksc, share: 0.16, min_scale: 0.6, max_scale: 2.0, ignore_outside_px: 1, figure: f1_2px}
  - {path: nha12d, share: 0.13, min_scale: 0.7, max_scale: 1.7, figure: f1_2px}
  - {path: no_crack, share: 0.05, min_scale: 0.5, max_scale: 2.0}
