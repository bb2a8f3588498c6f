"""GRPO on easy assignments: python examples/trainers/trl_grpo.py MODEL FOLDER [STEPS]"""

import sys

from trl import GRPOConfig, GRPOTrainer

from arc_crm.integrations.trl import grpo_inputs

model, folder, *steps = sys.argv[1:]
# The completion holds the tools' results too, so it needs the length of a whole episode.
args = GRPOConfig(folder, max_completion_length=6000, max_steps=int(steps[0]) if steps else -1)
GRPOTrainer(model, args=args, **grpo_inputs(700, tier="easy", reward="shaped")).train()
