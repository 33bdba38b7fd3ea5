import json
import subprocess
import sys

import pytest
from eager_oracle import WORDS
from tiny_models import byte_level_tokenizer, tiny_model

from attention_spectra.llm.models.files import loaded_files, tokenizer_files

LEFT_BY_TRAINING = (
    "optimizer.pt",
    "scheduler.pt",
    "rng_state.pth",
    "training_args.bin",
    "trainer_state.json",
    "README.md",
    "generation_config.json",
    ".tokenizer.json.swp",
    "checkpoint-10/config.json",
    "checkpoint-10/model.safetensors",
    "original/tokenizer.model",
)


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def loaded_names(folder):
    return [path.relative_to(folder).as_posix() for path in loaded_files(folder)]


def test_all_that_save_pretrained_writes_counts_and_nothing_that_training_leaves(tmp_path):
    tiny_model().save_pretrained(tmp_path, max_shard_size="40KB")
    tokenizer = byte_level_tokenizer(WORDS)
    tokenizer.chat_template = {"default": tokenizer.chat_template, "tools": "{{ messages }}"}
    tokenizer.save_pretrained(tmp_path)
    (tmp_path / "generation_config.json").unlink()
    saved = sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert tmp_path / "additional_chat_templates" / "tools.jinja" in saved
    touch(tmp_path, *LEFT_BY_TRAINING, "pytorch_model.bin", "model-00001-of-00009.safetensors")
    assert loaded_files(tmp_path) == saved
    assert tokenizer_files(tmp_path) == [path for path in saved if "safetensors" not in path.name]


@pytest.mark.parametrize(
    ("loaded", "ignored"),
    [
        (["pytorch_model.bin"], ["adapter_model.bin"]),
        (["model.safetensors"], ["model.safetensors.index.json", "consolidated.safetensors"]),
        (["adapter_config.json", "adapter_model.safetensors"], ["adapter_model.bin"]),
        (["adapter_config.json", "adapter_model.bin", "model.safetensors"], []),
        (["chat_template.json", "merges.txt", "tokenizer.model", "vocab.json"], []),
        (["model.safetensors.index.json"], ["pytorch_model.bin"]),  # the index is damaged
    ],
)
def test_only_the_format_that_is_loaded_counts(tmp_path, loaded, ignored):
    touch(tmp_path, *loaded, *ignored)
    assert loaded_names(tmp_path) == loaded


def test_weights_that_the_config_names_count(tmp_path):
    touch(tmp_path, "model.safetensors", "best.safetensors")
    (tmp_path / "config.json").write_text(json.dumps({"transformers_weights": "best.safetensors"}))
    assert loaded_names(tmp_path) == ["best.safetensors", "config.json"]


def test_listing_the_files_imports_no_heavy_library():
    code = "import sys, attention_spectra.llm.models.files; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "transformers"} & set(imported)
