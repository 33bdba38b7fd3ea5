"""The settings that say how a walk on a graph is written as text for a language model."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from attention_spectra.core.errors import InputError


@dataclass(frozen=True)
class Prompt:
    """The config's section `prompt`. By default a walk reads "<bos> apple bird car"."""

    separator: str = " "  # between two words
    prefix: str = ""  # before the first word; in a chat, the user's message
    chat: bool = False  # whether the walk is the assistant's reply in the model's chat template
    bos: bool | str = "auto"  # whether to add a BOS token; "auto" adds one except in a chat
    names: bool = False  # whether a word may take several tokens
    leading_space: bool = True  # whether the first word has a space before it, as the others do

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that differ from their defaults.

        Only these enter a cache key, so adding a setting does not invalidate stored records.
        """
        defaults = asdict(PLAIN)
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}


PLAIN = Prompt()


def as_prompt(settings: Mapping[str, Any] | None) -> Prompt:
    """Check the `prompt` argument of a Python call. None gives the plain prompt."""
    if settings is None:
        return PLAIN
    if not isinstance(settings, Mapping):
        raise InputError("prompt: give a dict, such as {'separator': ', '}")
    defaults = asdict(PLAIN)
    for name, value in settings.items():
        if name not in defaults:
            keys = ", ".join(defaults)
            raise InputError(f"prompt: there is no key `{name}`; the keys are {keys}")
        if name in ("separator", "prefix"):
            if not isinstance(value, str):
                raise InputError(f"prompt.{name}: {value!r} is not allowed; give text")
        elif not isinstance(value, bool) and value != defaults[name]:  # `bos` may be "auto"
            raise InputError(f"prompt.{name}: {value!r} is not allowed; give true or false")
    prompt = Prompt(**settings)
    if not prompt.separator:
        raise InputError("prompt.separator: it is empty; give the text between two words")
    return prompt
