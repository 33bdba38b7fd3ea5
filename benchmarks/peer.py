"""An environment for TransformerLens, which needs an older transformers than the project's.

It is layered over the running environment: pip adds only what is missing or must differ, leaves
the project's packages alone, and reuses its PyTorch.
"""

import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import version
from pathlib import Path

REQUIREMENT = "transformer-lens==4.5.0"
FOLDER = Path(__file__).resolve().parents[1] / "build" / "transformerlens"


def peer_python() -> str | None:
    """Its interpreter, installed on first use; or None, with a notice, if that fails."""
    python, done = FOLDER / "bin" / "python", FOLDER / "installed.txt"
    pins = [REQUIREMENT, f"torch=={version('torch')}"]
    wanted = "\n".join([*pins, sys.prefix, version("transformers")])
    if done.exists() and done.read_text() == wanted:
        return str(python)
    print(f"installing {REQUIREMENT} into {FOLDER}", file=sys.stderr)
    venv.create(FOLDER, clear=True, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(FOLDER)}))
    outer = sysconfig.get_path("purelib")
    (packages / "project.pth").write_text(f"import site; site.addsitedir({outer!r})\n")
    pip = subprocess.run(
        [python, "-m", "pip", "install", "--no-compile", *pins], capture_output=True, text=True
    )
    if pip.returncode:
        reason = pip.stderr.strip().rpartition("\n")[2]
        print(
            f"notice: TransformerLens is absent, so its row is left out: {reason}", file=sys.stderr
        )
        return None
    done.write_text(wanted)
    return str(python)
