"""TRL's real trainers, with a tiny model whose weights are random. That shows the plumbing, and no more."""

import json
import pickle
import subprocess
import sys
from importlib.resources import files

import pytest
import torch
from datasets import load_dataset
from tokenizers import ByteLevelBPETokenizer
from transformers import PreTrainedTokenizerFast, Qwen3Config, Qwen3ForCausalLM
from transformers.utils.chat_template_utils import render_jinja_template
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from arc_crm.assignments.task import JOBS
from arc_crm.integrations.trl import grpo_inputs
from integrations.plans import ASSIGNMENT, WORKFLOW, alone, assert_as_alone, calls, sixty_four, task
from tests.support import ROOT, cli_json
from tests.weeks.ways import EASY, net_of_sloppy

TEMPLATES = files("trl") / "chat_templates"
ON_THE_CPU = {"use_cpu": True, "bf16": False, "report_to": "none", "save_strategy": "no", "logging_steps": 1}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "sft.jsonl"
    cli_json("export", WORKFLOW, "--suite", "assignments-train", "--tier", "easy", "--count", 14, "--out", path)
    return path


@pytest.fixture(scope="module")
def tokenizer(exported):
    made = ByteLevelBPETokenizer()
    made.train([str(exported)], vocab_size=3000, special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"])
    return PreTrainedTokenizerFast(
        tokenizer_object=made._tokenizer,
        eos_token="<|im_end|>",
        pad_token="<|endoftext|>",
        chat_template=(TEMPLATES / "qwen3.jinja").read_text(),
    )


@pytest.fixture
def model(tokenizer):
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "head_dim": 8}
    heads = {"num_attention_heads": 2, "num_key_value_heads": 1}
    return Qwen3ForCausalLM(
        Qwen3Config(vocab_size=len(tokenizer), eos_token_id=tokenizer.eos_token_id, **sizes, **heads)
    )


class Scripted(GRPOTrainer):
    """Only the sampling is replaced. A rollout makes `steps` of its task's reference calls, all in one turn."""

    def _generate_single_turn(self, prompt_ids, *_, **__):
        texts = ["Done."] * len(prompt_ids)
        if self.plans:
            wrapped = "<tool_call>\n{}\n</tool_call>"
            texts = [
                "\n".join(
                    wrapped.format(json.dumps({"name": name, "arguments": arguments}))
                    for name, arguments in calls(task_id)[:steps]
                )
                or "No."
                for task_id, steps in self.plans
            ]
            self.plans, self.shown = None, [self._tokenizer.decode(ids) for ids in prompt_ids]
        return [self._tokenizer.encode(text + "<|im_end|>") for text in texts], None, None

    def _calculate_rewards(self, *arguments):
        rewards = super()._calculate_rewards(*arguments)
        raise StopIteration([round(each, 4) for each in rewards.nansum(dim=1).tolist()])


def rewards_of(plans, reward, model, tokenizer, folder):
    made = [
        grpo_inputs(1, workflow=task(each).workflow, tier=task(each).tier, reward=reward)
        for each in dict.fromkeys(task_id for task_id, _ in plans)
    ]
    # `AsyncGRPOTrainer` sends them to its worker so.
    made = pickle.loads(pickle.dumps(made))
    rows = {row["task_id"]: row for each in made for row in each["train_dataset"]}
    factories = {name: factory for each in made for name, factory in each["environment_factory"].items()}
    args = GRPOConfig(
        folder, per_device_train_batch_size=len(plans), num_generations=2, max_completion_length=30_000, **ON_THE_CPU
    )
    trainer = Scripted(
        model,
        args=args,
        processing_class=tokenizer,
        train_dataset=made[0]["train_dataset"],
        environment_factory=factories,
    )
    trainer.plans = plans
    with pytest.raises(StopIteration) as scored:
        trainer._generate_and_score_completions([dict(rows[task_id]) for task_id, _ in plans])
    for (task_id, _), shown in zip(plans, trainer.shown, strict=True):
        chat = alone(task_id, 0)
        assert shown == tokenizer.apply_chat_template(
            chat.messages, chat.tools, add_generation_prompt=True, tokenize=False
        )
    return scored.value.value


def test_a_scripted_policy_earns_1_and_an_idle_one_0(model, tokenizer, tmp_path):
    plans = [(WORKFLOW, None), (WORKFLOW, 0), (ASSIGNMENT, None), (ASSIGNMENT, 0)]
    assert rewards_of(plans, "strict", model, tokenizer, tmp_path) == [1, 0, 1, 0]


def test_a_week_earns_the_net_that_it_does_under_run(model, tokenizer, tmp_path):
    rewards = rewards_of([(EASY, None), (EASY, 0)], "net", model, tokenizer, tmp_path)
    assert rewards == pytest.approx([net_of_sloppy(EASY), 0])


def test_64_rollouts_at_once_earn_what_they_earn_alone(model, tokenizer, tmp_path):
    assert_as_alone(sixty_four(), rewards_of(sixty_four(), "shaped", model, tokenizer, tmp_path))


def test_grpo_takes_two_steps(model, tokenizer, tmp_path):
    sizes = {"per_device_train_batch_size": 2, "num_generations": 2, "max_completion_length": 8, "max_steps": 2}
    inputs = grpo_inputs(7, tier="easy", reward="shaped")
    trainer = GRPOTrainer(model, args=GRPOConfig(tmp_path, **sizes, **ON_THE_CPU), processing_class=tokenizer, **inputs)
    assert trainer.train().global_step == 2
    assert [each["reward"] for each in trainer.state.log_history[:2]] == [0, 0]


def test_each_jobs_rewards_are_logged_under_a_name_of_its_own(model, tokenizer, tmp_path):
    sizes = {"per_device_train_batch_size": 14, "num_generations": 2, "max_completion_length": 2, "max_steps": 1}
    args = GRPOConfig(tmp_path, **sizes, **ON_THE_CPU)
    trainer = GRPOTrainer(model, args=args, processing_class=tokenizer, **grpo_inputs(7, tier="easy"))
    with pytest.raises(StopIteration):
        trainer._get_per_token_logps_and_entropies = lambda *_, **__: next(iter(()))
        trainer.train()
    assert sorted(name.rpartition("-")[0] for name in trainer.reward_func_names) == sorted(JOBS)
    assert [trainer._metrics["train"][f"rewards/{name}/mean"] for name in trainer.reward_func_names] == [[0]] * 7


def test_a_pickled_factory_works_in_another_process():
    factories = grpo_inputs(1, workflow="credit-holds", tier="easy")["environment_factory"]
    code = f"""
import pickle, sys
(factory,) = pickle.load(sys.stdin.buffer).values()
environment = factory()
environment.reset({ASSIGNMENT!r})
tools = {{each.__name__: each for each in vars(environment).values() if callable(each)}}
for name, arguments in {calls(ASSIGNMENT)!r}:
    tools[name](**arguments)
print(environment.get_reward(), type(environment) is type(factory()))
"""
    assert subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(factories)) == b"1.0 True\n"


def test_the_example_trains_a_saved_model(model, tokenizer, tmp_path):
    for each in (model, tokenizer):
        each.save_pretrained(tmp_path / "model")
    example = ROOT / "examples/trainers/trl_grpo.py"
    subprocess.run([sys.executable, example, tmp_path / "model", tmp_path / "out", "1"], check=True)
    assert json.loads((tmp_path / "out/checkpoint-1/trainer_state.json").read_text())["global_step"] == 1


def test_sft_takes_two_steps_on_an_export_as_it_is(model, tokenizer, exported, tmp_path):
    dataset = load_dataset("json", data_files=str(exported), split="train", cache_dir=tmp_path)
    args = SFTConfig(tmp_path, per_device_train_batch_size=1, max_length=None, max_steps=2, **ON_THE_CPU)
    before = model.lm_head.weight.clone()
    trainer = SFTTrainer(model, args=args, train_dataset=dataset, processing_class=tokenizer)
    for row, line in zip(trainer.train_dataset, map(json.loads, exported.read_text().splitlines()), strict=True):
        written = tokenizer.apply_chat_template(line["messages"], tools=line["tools"], tokenize=False)
        assert tokenizer.decode(row["input_ids"]) == written
    assert (trainer.train().global_step, torch.equal(before, model.lm_head.weight)) == (2, False)


def test_every_template_with_tools_renders_template_messages():
    chat, failed = alone(ASSIGNMENT, 0), {}
    # The calls have no ids, as in an export, so the chat gives them its own. Mistral's templates check those.
    for tool, arguments in calls(ASSIGNMENT):
        chat.step({"role": "assistant", "tool_calls": [{"function": {"name": tool, "arguments": arguments}}]})
    messages = chat.template_messages
    # A value that is in no result, so that it can be seen how the arguments alone are written.
    messages[2]["tool_calls"][0]["function"]["arguments"] = {"marker": "MARK"}
    templates = {each.name: each.read_text() for each in TEMPLATES.iterdir() if each.name.endswith(".jinja")}
    templates = {name: text for name, text in templates.items() if "tool_calls" in text and "tools" in text}
    for name, template in templates.items():
        try:
            (text,), _ = render_jinja_template(
                [messages], chat.tools, chat_template=template, bos_token="", eos_token=""
            )
            if "MARK" not in text or '\\"MARK' in text:
                failed[name] = "The arguments are lost, or encoded twice."
        except Exception as error:
            failed[name] = repr(error)
    assert (failed, len(templates) >= 75) == ({}, True)
