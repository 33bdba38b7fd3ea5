"""`attention-spectra` and `./run`: Snakemake on this project's workflow, in any folder."""

import os
import sys
from importlib.metadata import version
from pathlib import Path

from attention_spectra.core.errors import InputError
from attention_spectra.pipeline.console.arguments import snakemake_arguments


def project_folder() -> Path:
    """The Snakefile's folder: above the library in a checkout, and inside it in a wheel."""
    library = Path(__file__).resolve().parent
    return library / "project" if (library / "project").is_dir() else library.parents[2]


def usage() -> str:
    text = (Path(__file__).parent / "pipeline" / "console" / "usage.txt").read_text(
        encoding="utf-8"
    )
    installed = Path(sys.argv[0]).name == "attention-spectra"
    return text.format(command="attention-spectra" if installed else "./run")


def main() -> None:
    if {"-h", "--help"} & {*sys.argv}:
        return print(usage(), end="")
    if {"-v", "--version"} & {*sys.argv}:
        return print(f"attention-spectra {version('attention-spectra')}")
    try:
        arguments = snakemake_arguments(sys.argv[1:], project_folder())
    except InputError as error:
        sys.exit(f"error: {error}")
    command = [sys.executable, "-P", "-m", "snakemake", *arguments]
    os.execv(sys.executable, command)


if __name__ == "__main__":
    main()
