"""GRPO on easy assignments: python examples/trainers/trl_grpo.py MODEL FOLDER [STEPS]"""

import sys

import torch
from trl import GRPOConfig, GRPOTrainer

from arc_crm.integrations.trl import grpo_inputs

model, folder, *steps = sys.argv[1:]
args = GRPOConfig(
    folder,
    max_steps=int(steps[0]) if steps else -1,
    # The completion holds the tools' results too, so it needs the length of a whole episode.
    max_completion_length=6000,
    bf16=torch.cuda.is_available(),
)
GRPOTrainer(model, args=args, **grpo_inputs(700, tier="easy", reward="shaped")).train()
