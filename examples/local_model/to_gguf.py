"""to_gguf.py FOLDER OUT: converts SmolLM2's weights to an 8-bit GGUF file, without needing PyTorch."""

import json
import sys
from pathlib import Path

import gguf
import numpy as np

NORMAL_TOKEN, CONTROL_TOKEN = 1, 3

folder, out = map(Path, sys.argv[1:])
config, tokenizer = (json.loads((folder / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}

writer = gguf.GGUFWriter(out, "llama")
writer.add_block_count(config["num_hidden_layers"])
writer.add_context_length(config["max_position_embeddings"])
writer.add_embedding_length(config["hidden_size"])
writer.add_feed_forward_length(config["intermediate_size"])
writer.add_head_count(heads["q_proj"])
writer.add_head_count_kv(heads["k_proj"])
writer.add_rope_freq_base(config["rope_theta"])
writer.add_rope_dimension_count(config["hidden_size"] // heads["q_proj"])
writer.add_layer_norm_rms_eps(config["rms_norm_eps"])

vocabulary = tokenizer["model"]["vocab"]
special = {token["id"] for token in tokenizer["added_tokens"] if token["special"]}
writer.add_tokenizer_model("gpt2")
writer.add_tokenizer_pre("smollm")
writer.add_token_list(sorted(vocabulary, key=vocabulary.get))
writer.add_token_types([CONTROL_TOKEN if index in special else NORMAL_TOKEN for index in range(len(vocabulary))])
writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]])
writer.add_bos_token_id(config["bos_token_id"])
writer.add_eos_token_id(config["eos_token_id"])
writer.add_add_bos_token(False)

raw = np.memmap(folder / "model.safetensors", mode="r")
header_end = 8 + int(raw[:8].view("<u8")[0])
tensors = json.loads(bytes(raw[8:header_end]))
tensors.pop("__metadata__", None)
names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
eight_bits = gguf.GGMLQuantizationType.Q8_0
for name, described in tensors.items():
    assert described["dtype"] == "BF16"
    start, end = (header_end + offset for offset in described["data_offsets"])
    # A bfloat16 is the upper half of a float32.
    weights = (np.asarray(raw[start:end]).view("<u2").astype("<u4") << 16).view("<f4").reshape(described["shape"])
    if count := heads.get(name.split(".")[-2]):
        # llama.cpp interleaves the two halves that rotary embeddings pair up.
        weights = weights.reshape(count, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)
    gguf_name = names.get_name(name, try_suffixes=(".weight",))
    if weights.ndim == 2:
        writer.add_tensor(gguf_name, gguf.quantize(weights, eight_bits), raw_dtype=eight_bits)
    else:
        writer.add_tensor(gguf_name, weights)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
