"""Every claim of a study, by the name of its function."""

from types import SimpleNamespace

from attention_spectra.findings.form import load_finding
from attention_spectra.pipeline.plan.keys import LIBRARY
from attention_spectra.pipeline.plan.sections import built_in_findings


def findings_of(study):
    folder = LIBRARY / "findings" / study
    return {name: load_finding(folder / f"{name}.py") for name in built_in_findings(study)}


def claims_of(study):
    claims = (finding.CLAIMS.items() for finding in findings_of(study).values())
    return SimpleNamespace(
        **{name.replace("-", "_"): judge for own in claims for name, judge in own}
    )
