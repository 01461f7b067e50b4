# RHA-Net*'s published experiment: CFD alone, for the pixels of 500 epochs. Its weights are not shipped.
network: rha_net_lite
steps: 3820
batch_size: 12
crop_px: 320
learning_rate: 0.003
crack_weight: 1.5
dice_weight: 0
decoy_share: 0
mixing: 0
painted_cracks: 0
slanted_share: 0
clutter: 0
camera_faults: 0
validations: 5
terms: Non-commercial research and education only (DeepCrack, CFD); see docs/models.md.
data:
  - {path: cfd, min_scale: 0.8, max_scale: 1.25, figure: f1_2px}
