# The dual encoder's published experiment: DeepCrack alone, with deep supervision.
network: dual_encoder
steps: 8000
batch_size: 12
crop_px: 224
learning_rate: 0.003
crack_weight: 1.5
dice_weight: 0
decoy_share: 0
mixing: 0
painted_cracks: 0
slanted_share: 0
clutter: 0
camera_faults: 0.15
validations: 4
terms: Non-commercial research and education only (DeepCrack, CFD); see docs/models.md.
data:
  - {path: deepcrack, min_scale: 0.3, max_scale: 1.8}
