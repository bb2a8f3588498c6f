#!/bin/sh
# Serves SmolLM2-135M-Instruct at http://127.0.0.1:8080/v1 on the CPU. Needs micromamba, and 2 GB under .tools.
# Any arguments are passed on to llama-server.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
model=SmolLM2-135M-Instruct
mkdir -p "$here/../../.tools/local-model"
cd "$here/../../.tools/local-model"
if [ ! -x llama/bin/llama-server ]; then
    micromamba create --quiet --yes --prefix ./llama --override-channels --channel conda-forge 'llama.cpp=*=cpu*'
fi
if [ ! -f "$model.gguf" ]; then
    python3 -m venv python
    python/bin/pip install --quiet gguf huggingface_hub
    python/bin/hf download "HuggingFaceTB/$model" --local-dir "$model" --include '*.json' --include model.safetensors
    python/bin/python "$here/to_gguf.py" "$model" partial.gguf
    mv partial.gguf "$model.gguf"
fi
# The model's own chat template drops the tools.
exec llama/bin/llama-server -m "$model.gguf" --host 127.0.0.1 --offline --no-ui -c 8192 \
    --chat-template-file "$here/tools.jinja" "$@"
