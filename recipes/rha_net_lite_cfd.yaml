# RHA-Net*'s published experiment: CFD alone. Its weights are not shipped.
network: rha_net_lite
steps: 6141
batch_size: 6
crop_px: 128
learning_rate: 0.003
crack_weight: 1.5
dice_weight: 0
decoy_share: 0
slanted_share: 0
mixing: 0
painted_cracks: 0
clutter: 0
camera_faults: 0
validations: 1
terms: Non-commercial research and education only (DeepCrack, CFD); see docs/models.md.
data:
  - {path: cfd, min_scale: 0.8, max_scale: 1.25, figure: f1_2px}
