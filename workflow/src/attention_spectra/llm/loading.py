"""A resolved model's tokenizer and weights, read from local files."""

from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM
from transformers.utils import logging

from attention_spectra.core.device import choose_device
from attention_spectra.core.errors import InputError
from attention_spectra.core.messages import first_line, listed
from attention_spectra.llm import hub
from attention_spectra.llm.source import LOCAL, ModelSource, download_weights, read_tokenizer

DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}


def choose_dtype(name: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 on a CUDA card that computes in it, and float32 everywhere else."""
    if name == "auto":
        native = device.type == "cuda" and torch.cuda.get_device_capability(device)[0] >= 8
        return torch.bfloat16 if native else torch.float32
    if name not in DTYPES:
        raise InputError(f"dtype: {name!r} is not one of auto, {', '.join(DTYPES)}")
    return DTYPES[name]


def load_tokenizer(source: ModelSource) -> Any:
    name, commit = source.tokenizer, source.tokenizer_commit
    if commit is None:
        return read_tokenizer(name, Path(name).expanduser())
    if hub.cached(name, commit, hub.VOCABULARY_FILES) is None:  # resolved on another machine
        hub.fetch_tokenizer(name, commit, hub.listing(name, commit))
    vocabulary = hub.cached(name, commit, hub.VOCABULARY_FILES)
    if vocabulary is None:
        raise InputError(f"{name} has no tokenizer files: name another with probe.tokenizer")
    return read_tokenizer(name, vocabulary.parent)


def load_model(source: ModelSource, device: str = "auto", dtype: str = "auto") -> Any:
    """The model, ready to evaluate. `cuda` spreads it over all visible cards, `cuda:N` uses one."""
    chosen = choose_device(device)
    precision = choose_dtype(dtype, chosen)
    spread = chosen.type == "cuda" and chosen.index is None and torch.cuda.device_count() > 1
    folder = download_weights(source)
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=precision,
            device_map="auto" if spread else {"": chosen},
            output_loading_info=True,
            **LOCAL,
        )
    except torch.OutOfMemoryError:
        raise InputError(
            f"the model {source.name} needs {source.parameters * precision.itemsize / 1e9:.1f} GB "
            f"for its weights, more than {chosen} has free: use more cards, or device=cpu"
        ) from None
    except Exception as error:  # each weight format has its own errors
        problem = first_line(error)
        raise InputError(
            f"the weights in {folder} cannot be loaded ({problem}): fetch or save them again"
        ) from error
    finally:
        if bars:
            logging.enable_progress_bar()
    model, report = loaded
    # transformers would fill these at random, and only warn.
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"the model {source.name} has no weights for {listed(missing, 3)}: "
            "give a complete causal language model"
        )
    model.config.name_or_path = source.name
    return model.eval()
