"""The hash under which a user's function is stored."""

import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from study import CHECKOUT

from attention_spectra.core.fingerprint import NoFingerprint, fingerprint
from attention_spectra.core.local_modules import with_local_modules


def adding(vector):
    return lambda states, walk: states + vector


def add(vector, states, walk):
    return states + vector if len(walk) else add(vector, states, [0])


class Adder:
    def __init__(self, vector):
        self.vector = vector

    def __call__(self, states, walk):
        return states + self.vector


@pytest.mark.parametrize("bind", [adding, lambda vector: partial(add, vector), Adder])
@pytest.mark.parametrize("kind", [np.array, torch.tensor, set, lambda x: {"a": x}])
def test_the_values_that_a_function_holds_count(bind, kind):
    first, same, other = (fingerprint(bind(kind(x))) for x in ([1.0], [1.0], [2.0]))
    assert first == same != other


def test_what_cannot_be_hashed_is_refused():
    with pytest.raises(NoFingerprint, match="cannot be hashed"):
        fingerprint(adding(each for each in "ab"))


def test_another_process_agrees_unless_an_imported_module_is_edited(tmp_path):
    (tmp_path / "main.py").write_text(
        "import helpers, numpy\n"
        "from attention_spectra.core.fingerprint import fingerprint\n"
        "print(fingerprint(lambda s, w: helpers.f(numpy.abs(s)) if w in {'a', 'b', 'c'} else s))"
    )
    (tmp_path / "helpers.py").write_text("def f(x):\n    from deeper import K\n    return K * x")

    def in_new_process(factor, hash_seed):
        (tmp_path / "deeper.py").write_text(f"K = {factor}")
        variables = {"PYTHONPATH": str(CHECKOUT / "workflow" / "src"), "PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, tmp_path / "main.py"], env=variables)

    assert in_new_process(1, "1") == in_new_process(1, "2") != in_new_process(2, "1")
    assert [file.stem for file in with_local_modules(tmp_path / "main.py")] == [
        "main",
        "helpers",
        "deeper",
    ]


@pytest.mark.parametrize(
    "source",
    [
        "import torch\n@torch.no_grad()\ndef steer(states, walk): return states * {}",
        "import functools\n@functools.cache\ndef k(): return {}\ndef steer(s, w): return s * k()",
        "def steer(states, walk):\n    from factor import K\n    return states * K",
    ],
)
def test_neither_a_decorator_nor_an_inner_import_hides_an_edit(tmp_path, source):
    def with_factor(factor):
        (file := tmp_path / "edits.py").write_text(source.format(factor))
        (tmp_path / "factor.py").write_text(f"K = {factor}")
        namespace = {"__file__": str(file), "__name__": "edits"}
        exec(file.read_text(), namespace)
        return fingerprint(namespace["steer"])

    assert with_factor(2) == with_factor(2) != with_factor(30)
