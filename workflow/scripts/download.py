"""Downloads some published files, and checks that they are the expected ones."""

import os

import pooch

from attention_spectra.core.errors import InputError, first_line
from attention_spectra.pipeline.execute.task import Task
from attention_spectra.pipeline.params.graphs import DownloadParams

SERVER_VARIABLE, GITHUB = "ATTENTION_SPECTRA_GITHUB_RAW", "https://raw.githubusercontent.com"


def main(task: Task[DownloadParams]) -> None:
    server = os.environ.get(SERVER_VARIABLE, GITHUB).rstrip("/")
    pooch.get_logger().setLevel("WARNING")
    for name, checksum in task.params.files.items():
        url = f"{server}/{task.params.folder}/{name}"
        try:
            pooch.retrieve(url, f"sha256:{checksum}", fname=name, path=task.output)
        except OSError as error:
            raise InputError(
                f"{url} cannot be downloaded ({type(error).__name__}): the target `published` "
                f"needs a network once, or a mirror in {SERVER_VARIABLE}"
            ) from error
        except ValueError as error:
            raise InputError(f"{url} is not the expected file: {first_line(error)}") from error
