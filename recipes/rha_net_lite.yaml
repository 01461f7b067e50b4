# RHA-Net* with its paper's loss, on all twelve sets. It has no pavement layer.
network: rha_net_lite
steps: 8000
batch_size: 16
crop_px: 256
learning_rate: 0.004
crack_weight: 1.5
dice_weight: 0
decoy_share: 0.15
clutter: 0.3
camera_faults: 0.25
validations: 1
terms: Non-commercial research and education only (DeepCrack, CFD, CamVid); see docs/models.md.
data:
  - {path: deepcrack, share: 21, pavement: all, min_scale: 0.5, max_scale: 2.4}
  - {path: cfd, share: 5, pavement: all, min_scale: 0.5, max_scale: 2.2, figure: f1_2px}
  - {path: crack500, share: 11, pavement: all, min_scale: 0.4, max_scale: 1.6, ignore_inside_px: 1, figure: f1_2px}
  - {path: cracksc, share: 8, pavement: all, min_scale: 0.55, max_scale: 2.2, ignore_outside_px: 1, figure: f1_2px}
  - {path: nha12d, share: 7, pavement: all, min_scale: 0.7, max_scale: 1.8, figure: f1_2px}
  - {path: no_crack, share: 3.5, pavement: all, min_scale: 0.5, max_scale: 2.5}
  - {path: highway, share: 15, pavement: all, upright: true, min_scale: 0.7, max_scale: 1.7, figure: f1_2px}
  - {path: uav, share: 11, min_scale: 0.55, max_scale: 1.8, figure: f1_2px}
  - {path: dam, share: 2.5, min_scale: 0.6, max_scale: 2.0, figure: f1_2px}
  - {path: street, share: 6, upright: true, min_scale: 0.9, max_scale: 2.4}
  - {path: walkway, share: 6, upright: true, min_scale: 0.6, max_scale: 2.0}
  - {path: surfaces, share: 3, files: cobble|paving|sett, pavement: all, min_scale: 0.8, max_scale: 3}
  - {path: surfaces, share: 1.5, files: grass|gravel, pavement: none, min_scale: 0.8, max_scale: 3}
