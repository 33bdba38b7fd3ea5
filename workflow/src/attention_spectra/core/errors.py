"""The two ways of telling users about their input."""

import logging

LOGGER = logging.getLogger("attention_spectra")


class InputError(ValueError):
    """Bad input. The message is one line that names the file or key, and the fix."""


def notice(message: str) -> None:
    """Say what was decided on the user's behalf. The pipeline repeats it in the report."""
    LOGGER.warning(message)
