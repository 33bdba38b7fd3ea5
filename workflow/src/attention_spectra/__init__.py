"""Attention as a spectral method. Names load on first use, so importing this is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from attention_spectra.core.errors import InputError
    from attention_spectra.core.interventions import ablate_heads, edit_states
    from attention_spectra.core.record import load_record
    from attention_spectra.graphs.spectra import spectrum
    from attention_spectra.graphs.walks import random_walk
    from attention_spectra.llm.probe import probe
    from attention_spectra.metrics.alignment import alignment
    from attention_spectra.pca.deflation import attention_pca
    from attention_spectra.pca.risks import linear_risk, softmax_risk
    from attention_spectra.pipeline.execute.results import Study, load_run
    from attention_spectra.pipeline.execute.study import study
    from attention_spectra.readers.graphs import load_graph
    from attention_spectra.readers.samples import load_samples
    from attention_spectra.synthetic.model import simulate

__all__ = [
    "InputError",
    "Study",
    "ablate_heads",
    "alignment",
    "attention_pca",
    "edit_states",
    "linear_risk",
    "load_graph",
    "load_record",
    "load_run",
    "load_samples",
    "probe",
    "random_walk",
    "simulate",
    "softmax_risk",
    "spectrum",
    "study",
]

_HOMES = {
    "InputError": "core.errors",
    "Study": "pipeline.execute.results",
    "ablate_heads": "core.interventions",
    "edit_states": "core.interventions",
    "alignment": "metrics.alignment",
    "attention_pca": "pca.deflation",
    "linear_risk": "pca.risks",
    "load_graph": "readers.graphs",
    "load_record": "core.record",
    "load_run": "pipeline.execute.results",
    "load_samples": "readers.samples",
    "probe": "llm.probe",
    "random_walk": "graphs.walks",
    "simulate": "synthetic.model",
    "softmax_risk": "pca.risks",
    "spectrum": "graphs.spectra",
    "study": "pipeline.execute.study",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
