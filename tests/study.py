"""A copy of the project and a working folder, in which tests drive real Snakemake."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).resolve().parents[1]
HUB_ID = "lab/tiny"
TINY = {
    "models": [HUB_ID],
    "graphs": ["ring-6"],
    "walk": {"length": 96, "placements": 2, "windows": 3},
    "synthetic": {"dimension": 8, "long_lengths": [128, 256], "long_walks": 2},
    "pca": {
        "runs": 2,
        "dimension": 3,
        "infinite": {"steps": 20},
        "softmax": {"steps": 20, "batch": 4},
        "linear": {"other_lengths": [12], "steps": 20, "check_prompts": 1000},
        "wishart": {"steps": 20, "covariances": 2},
        "limits": {"lengths": [10, 30, 100], "prompts": 8, "samples": 100},
        "sweeps": {"lengths": [3, 12], "steps": 20, "dimensions": [3, 8], "dimension_steps": 20},
        "tables": {"steps": 20},
    },
}


def copy_project(source, target):
    target.mkdir(parents=True)
    for name in ("Snakefile", "run", "pyproject.toml", "README.md"):
        shutil.copy(source / name, target)
    for name in ("workflow", "config", "envs", "profiles"):
        shutil.copytree(source / name, target / name)
    return target


# Put before the probe's script, this counts the tokens that reach the model's embedding, but for
# the 32 on which it looks for sinks. While a file `hold` exists, the model stops before the pass
# that it names.
COUNTER = """
import os, time, torch

def _count(module, inputs):
    if isinstance(module, torch.nn.Embedding) and inputs[0].shape != (1, 32):
        with open("tokens.txt", "a+") as file:
            file.seek(0)
            while os.path.exists("hold") and len(file.read().split()) >= int(open("hold").read()):
                open("held", "w").close()
                time.sleep(0.2)
                file.seek(0)
            print(inputs[0].numel(), file=file)

torch.nn.modules.module.register_module_forward_pre_hook(_count)
"""


def manuals_finding():
    tutorial = (CHECKOUT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    return re.search(r"```python\n# my_question.py\n(.*?)```", tutorial, re.DOTALL)[1]


def prepend(script, code):
    script.write_text(code + script.read_text())


def jobs_in(output):
    """The counts of Snakemake's `Job stats` table, by rule."""
    table = output.partition("Job stats:")[2].partition("\ntotal")[0]
    return {rule: int(count) for rule, count in re.findall(r"^(\S+) +(\d+)$", table, re.MULTILINE)}


@dataclass
class Study:
    root: Path
    source: Path
    hub_cache: Path
    environment: dict = field(default_factory=dict)
    program: tuple = ()  # replaces the copy's own `attention-spectra`

    def __post_init__(self):
        self.project, self.folder = self.root / "the project", self.root / "work"
        self.library = self.project / "workflow" / "src" / "attention_spectra"
        self.scripts, self.results = self.project / "workflow" / "scripts", self.folder / "results"
        if not self.folder.exists():
            copy_project(self.source, self.project)
            self.folder.mkdir()
            self.configure()

    def copy(self, root):
        shutil.copytree(self.root, root, symlinks=True)
        return Study(root, self.source, self.hub_cache)

    def configure(self, **changes):
        """The tiny settings, with these changes."""
        nested = {k: TINY.get(k, {}) | v for k, v in changes.items() if isinstance(v, dict)}
        text = yaml.safe_dump(TINY | changes | nested, allow_unicode=True)
        (self.folder / "study.yaml").write_text(text, encoding="utf-8")

    def edit(self, file):
        with (self.library / file).open("a") as source:
            source.write("\nEDITED = True\n")

    def tokens_read(self):
        """Since this was last asked."""
        file = self.folder / "tokens.txt"
        count = sum(map(int, file.read_text().split())) if file.exists() else 0
        file.unlink(missing_ok=True)
        return count

    def forget(self):
        shutil.rmtree(self.folder / ".snakemake")

    def variables(self):
        own = {} if self.program else {"PYTHONPATH": str(self.library.parent)}
        offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(self.hub_cache)}
        variables = {**os.environ} | {"SNAKEMAKE_PROFILE": None} | own | offline | self.environment
        return {name: value for name, value in variables.items() if value is not None}

    def start(self, *arguments, configfile="study.yaml"):
        program = self.program or (sys.executable, "-m", "attention_spectra.cli")
        return subprocess.Popen(
            [*program, f"--configfile={configfile}", "--nocolor", *arguments],
            cwd=self.folder,
            env=self.variables(),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, succeeds=True, **options):
        process = self.start(*arguments, **options)
        output, _ = process.communicate()
        assert (process.returncode == 0) == succeeds, output
        return output

    def pending(self, *arguments, **options):
        return jobs_in(self.run(*arguments, "--dry-run", **options))

    def locks(self):
        return list(self.folder.glob(".snakemake/locks/*"))

    def cached_tables(self):
        """The figures' tables, evidence and verdicts, without the cost of drawing them."""
        files = self.results.glob("cache/*_metrics/*/**/*.tsv")
        return {
            (re.sub(r"-\w{16}", "", str(file.relative_to(self.results)))): file.read_bytes()
            for file in files
        }

    def tables(self):
        files = [self.results / "claims.tsv", *self.results.glob("figures/**/*.tsv")]
        return {str(file.relative_to(self.results)): file.read_bytes() for file in files}
