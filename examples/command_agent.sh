#!/bin/sh
# arc-crm run arc-crm-001 --agent-command 'sh examples/command_agent.sh'
#
# An agent can be any program. It gets the brief on standard input, ARC_URL, and `tool` on its PATH.
# This one only reads, so it earns part of the evidence milestone.
set -eu
head -n 1
for policy in $(tool hubbench.context.get | grep -o 'POL-[0-9]*'); do
    tool desk.policies.get "{\"policy_id\": \"$policy\"}"
done
