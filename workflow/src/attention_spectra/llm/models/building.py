"""Works out from a checkpoint's config.json how transformers should build its language model.

No weights are read. A model that cannot be built, or that needs a package which is not installed,
is therefore refused before anything large is downloaded.
"""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    modeling_flash_attention_utils,
)
from transformers.quantizers import AutoHfQuantizer

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.llm.engine.anatomy import check_causal, unmeasurable

# Arguments of `from_pretrained` that rule out downloads, and code that ships with a model.
LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
# A config.json may name an attention kernel on the hub. We replace the attention in any case.
EAGER_ATTENTION = {"attn_implementation": "eager"}
# The packages of each extra in pyproject.toml. An extra is named after its `quant_method`.
EXTRAS = {
    "peft": ["peft"],
    "bitsandbytes": ["bitsandbytes"],
    "gptq": ["gptqmodel", "optimum"],
    "awq": ["gptqmodel"],
    "compressed-tensors": ["compressed-tensors"],
    "torchao": ["torchao"],
}
# These are dequantised on loading. To run them as they are, transformers would download kernels.
DEQUANTISED_METHODS = ("fp8", "mxfp4")
# Renames the weights of a multimodal checkpoint to those of its text model alone.
TEXT_KEY_MAPPING = {r"^model\.language_model\.": "model."}


@dataclass(frozen=True)
class Blueprint:
    """What is needed to load a checkpoint."""

    skeleton: Any  # the model on the meta device, where it takes no memory
    options: dict[str, Any]  # arguments for `from_pretrained` of the skeleton's class
    bits: int  # per weight, if the weights stay quantised and the config says so; otherwise 0
    multimodal: bool  # whether the checkpoint also has parts for images or audio


def require(extra: str, name: str) -> None:
    """Refuse the model called `name` unless the packages of this extra are installed."""
    absent = [package for package in EXTRAS[extra] if not find_spec(package.replace("-", "_"))]
    if absent:
        raise InputError(
            f"the model {name} needs the package {' and '.join(absent)}: run `pip install "
            f"{' '.join(absent)}`, or install attention-spectra[{extra}]"
        )


def blueprint(name: str, folder: Path) -> Blueprint:
    """Read the config.json in `folder`, and build the model without weights.

    `name` is what messages call the model.
    """
    try:
        config = AutoConfig.from_pretrained(folder, **LOCAL)
    except Exception as error:  # a config's validators raise classes of their own
        raise InputError(
            f"the config.json of {name} cannot be read "
            f"({first_line(error).replace(str(folder), name)}): give a model that "
            "this release of transformers knows, and that needs no code of its own"
        ) from error
    text_config = config.get_text_config()
    config.name_or_path = text_config.name_or_path = name
    check_causal(config)

    quantisation = getattr(config, "quantization_config", None)
    quantisation = quantisation or getattr(text_config, "quantization_config", None)
    bits = _prepare_quantisation(quantisation, name) if quantisation else 0

    options: dict[str, Any] = dict(EAGER_ATTENTION)
    try:
        skeleton = _skeleton(config)
    except ImportError as error:
        # The package may be needed only for images or audio, so try the text model alone.
        if type(text_config) not in MODEL_FOR_CAUSAL_LM_MAPPING:
            raise _lacks_package(name, error) from error
        skeleton = _skeleton(text_config)
        options["key_mapping"] = TEXT_KEY_MAPPING
    if quantisation:
        skeleton.config.quantization_config = quantisation
    options["config"] = skeleton.config
    return Blueprint(skeleton, options, bits, multimodal=text_config is not config)


def _skeleton(config: Any) -> Any:
    """Build the model on the meta device."""
    if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING:
        auto_class: Any = AutoModelForCausalLM
    elif type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        auto_class = AutoModelForImageTextToText
    else:
        raise unmeasurable(config, "it is not a causal language model")
    try:
        with _without_hub_kernels(), torch.device("meta"):
            return auto_class.from_config(config, trust_remote_code=False, **EAGER_ATTENTION)
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        reason = f"transformers cannot build it from its config ({first_line(error)})"
        raise unmeasurable(config, reason) from error


def _without_hub_kernels() -> AbstractContextManager[Any]:
    """Stop a model's module from asking the hub for flash attention while it is being imported.

    GPT-Neo's does so through an argument of this function, whatever USE_HUB_KERNELS says.
    """
    is_installed = modeling_flash_attention_utils.is_flash_attn_available
    return patch.object(
        modeling_flash_attention_utils, "is_flash_attn_available", lambda **_: is_installed()
    )


def _lacks_package(name: str, error: ImportError) -> InputError:
    return InputError(f"the model {name} needs a further package ({first_line(error)}): install it")


def _prepare_quantisation(quantisation: dict[str, Any], name: str) -> int:
    """Check that a quantised model can be loaded, and return its bits per weight, or 0.

    For the `DEQUANTISED_METHODS`, this also edits `quantisation` to ask for full weights.
    """
    if quantisation.get("load_in_4bit"):
        method, bits = "bitsandbytes", 4
    elif quantisation.get("load_in_8bit"):
        method, bits = "bitsandbytes", 8
    else:
        method, bits = quantisation.get("quant_method", ""), quantisation.get("bits") or 0
    if method in EXTRAS:
        require(method, name)
    if method in DEQUANTISED_METHODS:
        quantisation["dequantize"] = True
    try:
        quantiser = AutoHfQuantizer.from_config(dict(quantisation), pre_quantized=True)
        quantiser.validate_environment(device_map=None, weights_only=True)
    except ImportError as error:
        raise _lacks_package(name, error) from error
    except (TypeError, ValueError) as error:  # transformers would load the packed numbers as is
        raise InputError(
            f"the model {name} is quantised in a way that transformers cannot load "
            f"({first_line(error).partition(' - ')[0]}): give the model that it was made from"
        ) from error
    except RuntimeError:
        pass  # the quantiser needs a GPU, which the machine that runs the model may have
    return int(bits)
