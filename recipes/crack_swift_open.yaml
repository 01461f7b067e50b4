# From MIT and CC0 photographs and painted ones alone: no teacher and no pretrained weights.
network: crack_swift
steps: 8828
batch_size: 12
crop_px: 256
learning_rate: 0.005
weight_decay: 0.04
crack_share: 0.6
decoy_share: 0.2
mixing: 0.3
painted_cracks: 0.4
validations: 1
terms: Any use, with the MIT notices of CrackSC, the highway set and the surfaces set; see docs/models.md.
data:
  - {path: cracksc, share: 28, pavement: all, min_scale: 0.55, max_scale: 4, ignore_outside_px: 1, figure: f1_2px}
  - {path: dam, share: 32, pavement: all, min_scale: 0.6, max_scale: 4, figure: f1_2px}
  - {path: highway, share: 24, pavement: all, upright: true, min_scale: 0.7, max_scale: 2.5, figure: f1_2px}
  - {path: surfaces, share: 10, files: cobble|paving|sett, pavement: all, min_scale: 0.8, max_scale: 3}
  - {path: surfaces, share: 6, files: grass|gravel, pavement: none, min_scale: 0.8, max_scale: 3}
