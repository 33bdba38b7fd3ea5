"""Finding the precision of a checkpoint, and the records that `auto` took in another."""

import json
import subprocess
import sys

import pytest
import torch
from huggingface_hub import constants
from tiny_models import tiny_model

from attention_spectra.llm.models.precision import auto_chose_wrongly, checkpoint_dtype


def saved(folder, dtype, config_key="dtype"):
    """Save a model whose config states its dtype under `config_key`, and describe it."""
    tiny_model().to(getattr(torch, dtype)).save_pretrained(folder)
    config = json.loads((folder / "config.json").read_text())
    del config["dtype"]
    if config_key:
        config[config_key] = dtype
    (folder / "config.json").write_text(json.dumps(config))
    return {"name": str(folder), "commit": None}


@pytest.mark.parametrize("config_key", ["dtype", "torch_dtype", None])
@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
def test_the_dtype_comes_from_the_config_or_else_the_weights(tmp_path, dtype, config_key):
    description = saved(tmp_path, dtype, config_key)
    assert checkpoint_dtype(description) == dtype
    (tmp_path / "model.safetensors").unlink()
    assert checkpoint_dtype(description) == (dtype if config_key else None)


def test_an_adapter_has_the_dtype_of_its_base_in_the_hub_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    adapter = {"name": "lab/tuned", "commit": "b" * 40, "base": "lab/base", "base_commit": "a" * 40}
    assert checkpoint_dtype(adapter) is None
    assert not auto_chose_wrongly(adapter, "auto", "bfloat16")
    saved(tmp_path / "models--lab--base" / "snapshots" / ("a" * 40), "float16")
    assert checkpoint_dtype(adapter) == "float16"


@pytest.mark.parametrize(
    ("stored", "setting", "record_dtype", "wrong"),
    [
        ("float16", "auto", "bfloat16", True),
        ("float32", "auto", "bfloat16", True),
        ("bfloat16", "auto", "bfloat16", False),
        ("float16", "auto", "float32", False),
        ("float16", "bfloat16", "bfloat16", False),
    ],
)
def test_which_records_auto_took_wrongly(tmp_path, stored, setting, record_dtype, wrong):
    assert auto_chose_wrongly(saved(tmp_path, stored), setting, record_dtype) == wrong


def test_the_answer_needs_no_torch(tmp_path):
    code = (
        "import sys; from attention_spectra.llm.models.precision import checkpoint_dtype; "
        f"print(checkpoint_dtype({saved(tmp_path, 'bfloat16', None)}), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "bfloat16 False\n"
