"""How transformers is to build a checkpoint's language model, and which packages that takes."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
)
from transformers.quantizers import AutoHfQuantizer

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.llm.engine.anatomy import check_causal, unmeasurable

LOCAL: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
# A config.json may name an attention kernel on the hub. The probe brings its own in any case.
OWN_ATTENTION = {"attn_implementation": "eager"}
# The extras of pyproject.toml, which are named as a config names its quantisation.
EXTRAS = {
    "peft": ["peft"],
    "bitsandbytes": ["bitsandbytes"],
    "gptq": ["gptqmodel", "optimum"],
    "awq": ["gptqmodel"],
    "compressed-tensors": ["compressed-tensors"],
    "torchao": ["torchao"],
}
UNPACKED = ("fp8", "mxfp4")  # to run them as they are, transformers would fetch code from the hub
TEXT_WEIGHTS = {r"^model\.language_model\.": "model."}


@dataclass(frozen=True)
class Blueprint:
    skeleton: Any  # the model on the meta device, where it takes no memory
    options: dict[str, Any]  # for `from_pretrained` of its class
    bits: int  # of a weight that stays quantised in memory, if the config says; else 0


def require(extra: str, name: str) -> None:
    if absent := [own for own in EXTRAS[extra] if not find_spec(own.replace("-", "_"))]:
        raise InputError(
            f"the model {name} needs the package {' and '.join(absent)}: run `pip install "
            f"{' '.join(absent)}`, or install attention-spectra[{extra}]"
        )


def blueprint(name: str, folder: Path) -> Blueprint:
    try:
        config = AutoConfig.from_pretrained(folder, **LOCAL)
    except Exception as error:  # a config's validators raise classes of their own
        raise InputError(
            f"the config.json of {name} cannot be read "
            f"({first_line(error).replace(str(folder), name)}): give a model that "
            "this release of transformers knows, and that needs no code of its own"
        ) from error
    config.name_or_path = config.get_text_config().name_or_path = name
    check_causal(config)
    owners = (config, config.get_text_config())
    stated = (getattr(owner, "quantization_config", None) for owner in owners)
    quantisation: dict[str, Any] = next(filter(None, stated), {})
    bits = _checked_bits(quantisation, name) if quantisation else 0
    try:
        skeleton, options = _skeleton(config), {}
    except ImportError as error:  # for its eyes or ears, which are not needed
        if type(text := config.get_text_config()) not in MODEL_FOR_CAUSAL_LM_MAPPING:
            raise _lacks_package(name, error) from error
        skeleton, options = _skeleton(text), {"key_mapping": TEXT_WEIGHTS}
    if quantisation:
        skeleton.config.quantization_config = quantisation
    return Blueprint(skeleton, {"config": skeleton.config, **options, **OWN_ATTENTION}, bits)


def _skeleton(config: Any) -> Any:
    if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING:
        auto: Any = AutoModelForCausalLM
    elif type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
        auto = AutoModelForImageTextToText
    else:
        raise unmeasurable(config, "it is not a causal language model")
    try:
        with torch.device("meta"):
            return auto.from_config(config, trust_remote_code=False, **OWN_ATTENTION)
    except (AssertionError, AttributeError, LookupError, TypeError, ValueError) as error:
        reason = f"transformers cannot build it from its config ({first_line(error)})"
        raise unmeasurable(config, reason) from error


def _lacks_package(name: str, error: ImportError) -> InputError:
    return InputError(f"the model {name} needs a further package ({first_line(error)}): install it")


def _checked_bits(quantisation: dict[str, Any], name: str) -> int:
    """Raises unless the quantiser's packages are there. Its hardware may be on another machine."""
    loaded_in = next((bits for bits in (4, 8) if quantisation.get(f"load_in_{bits}bit")), 0)
    method = "bitsandbytes" if loaded_in else quantisation.get("quant_method")
    if method in EXTRAS:
        require(method, name)
    if method in UNPACKED:
        quantisation["dequantize"] = True
    try:
        quantiser = AutoHfQuantizer.from_config(dict(quantisation), pre_quantized=True)
        quantiser.validate_environment(device_map=None, weights_only=True)
    except ImportError as error:
        raise _lacks_package(name, error) from error
    except (TypeError, ValueError) as error:  # it would load the packed numbers as they are
        raise InputError(
            f"the model {name} is quantised in a way that transformers cannot load "
            f"({first_line(error).partition(' - ')[0]}): give the model that it was made from"
        ) from error
    except RuntimeError:
        pass  # for want of a card
    return loaded_in or int(quantisation.get("bits") or 0)
