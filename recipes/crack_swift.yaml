# The default model's last stage, at a low rate and with more painted cracks.
# Train crack_swift_base.yaml first, with --output runs/crack_swift_base.
start_from: runs/crack_swift_base
rehearsal: 0
steps: 2806
batch_size: 7
crop_px: 384
learning_rate: 0.0003
weight_decay: 0.04
crack_share: 0.6
decoy_share: 0.25
slanted_share: 0.15
mixing: 0.13
painted_cracks: 0.17
clutter: 0.33
camera_faults: 0.25
validations: 1
seed: 4
terms: Non-commercial research and education only (DeepCrack, CFD, CamVid); see docs/models.md.
data:
  - {path: deepcrack, share: 22, pavement: all, min_scale: 0.5, max_scale: 2.6}
  - {path: cfd, share: 4, pavement: all, min_scale: 0.45, max_scale: 2.0, figure: f1_2px}
  - {path: crack500, share: 9, pavement: all, min_scale: 0.45, max_scale: 1.6, ignore_inside_px: 1, figure: f1_2px}
  - {path: cracksc, share: 10, pavement: all, min_scale: 0.5, max_scale: 2.0, ignore_outside_px: 1, figure: f1_2px}
  - {path: nha12d, share: 9, pavement: all, min_scale: 0.7, max_scale: 1.7, figure: f1_2px}
  - {path: no_crack, share: 2.5, pavement: all, min_scale: 0.5, max_scale: 2.5}
  - {path: highway, share: 16, pavement: all, upright: true, min_scale: 0.7, max_scale: 1.6, figure: f1_2px}
  - {path: uav, share: 13, min_scale: 0.6, max_scale: 1.7, figure: f1_2px}
  - {path: dam, share: 1, min_scale: 0.6, max_scale: 2.0, figure: f1_2px}
  - {path: street, share: 5.5, upright: true, min_scale: 0.9, max_scale: 2.4}
  - {path: walkway, share: 4, upright: true, min_scale: 0.6, max_scale: 2.0}
  - {path: surfaces, share: 2.5, files: cobble|paving|sett, pavement: all, min_scale: 0.8, max_scale: 3}
  - {path: surfaces, share: 1.5, files: grass|gravel, pavement: none, min_scale: 0.8, max_scale: 3}
