# RHA-Net* with its paper's loss, on all twelve sets.
# Train rha_net_lite_base.yaml first, with --output runs/rha_net_lite_base.
network: rha_net_lite
start_from: runs/rha_net_lite_base
rehearsal: 0
steps: 19154
batch_size: 6
crop_px: 128
learning_rate: 0.0015
crack_weight: 1.5
dice_weight: 0
decoy_share: 0.15
slanted_share: 0.1
mixing: 0.03
painted_cracks: 0.04
clutter: 0.2
camera_faults: 0.2
validations: 1
terms: Non-commercial research and education only (DeepCrack, CFD, CamVid); see docs/models.md.
data:
  - {path: deepcrack, share: 34, min_scale: 0.5, max_scale: 1.8}
  - {path: cfd, share: 6, figure: f1_2px}
  - {path: crack500, share: 9, min_scale: 0.45, ignore_inside_px: 1, figure: f1_2px}
  - {path: cracksc, share: 10, ignore_outside_px: 1, figure: f1_2px}
  - {path: nha12d, share: 8, figure: f1_2px}
  - {path: no_crack, share: 2.5}
  - {path: highway, share: 10, upright: true, figure: f1_2px}
  - {path: uav, share: 9, figure: f1_2px}
  - {path: dam, share: 1.5, figure: f1_2px}
  - {path: street, share: 4, upright: true}
  - {path: walkway, share: 3, upright: true}
  - {path: surfaces, share: 2, files: cobble|paving|sett}
  - {path: surfaces, share: 1, files: grass|gravel}
