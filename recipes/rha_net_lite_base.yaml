# RHA-Net*'s first stage, with its paper's loss, on the six close-up sets.
network: rha_net_lite
steps: 11000
batch_size: 6
crop_px: 128
learning_rate: 0.003
crack_weight: 1.5
dice_weight: 0
decoy_share: 0
slanted_share: 0
mixing: 0
painted_cracks: 0
clutter: 0.25
camera_faults: 0.2
validations: 4
terms: Non-commercial research and education only (DeepCrack, CFD); see docs/models.md.
data:
  - {path: deepcrack, share: 0.55, min_scale: 0.5, max_scale: 1.8}
  - {path: cfd, share: 0.12, figure: f1_2px}
  - {path: crack500, share: 0.10, min_scale: 0.4, max_scale: 1.2, ignore_inside_px: 3, figure: f1_2px}
  - {path: cracksc, share: 0.14, ignore_outside_px: 1, figure: f1_2px}
  - {path: nha12d, share: 0.05, figure: f1_2px}
  - {path: no_crack, share: 0.04}
