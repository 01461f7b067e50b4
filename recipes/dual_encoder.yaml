# The dual encoder's published experiment: DeepCrack alone, with deep supervision.
# The crops are small because this network costs 0.4 million multiplications a pixel.
network: dual_encoder
steps: 7000
batch_size: 6
crop_px: 64
learning_rate: 0.003
crack_weight: 1.5
dice_weight: 0
decoy_share: 0
slanted_share: 0
mixing: 0
painted_cracks: 0
clutter: 0.05
camera_faults: 0.1
validations: 2
terms: Non-commercial research and education only (DeepCrack, CFD); see docs/models.md.
data:
  - {path: deepcrack, min_scale: 0.5, max_scale: 1.6}
