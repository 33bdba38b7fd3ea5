"""Works out which stored records a config uses, so that `prune_records` can remove the others."""

from pathlib import Path

from attention_spectra.compat.cache_0_1 import is_from_0_1
from attention_spectra.core.errors import InputError
from attention_spectra.core.store import RECORD_FILE, STORE
from attention_spectra.pipeline.execute.lookahead import Lookahead, has_libraries, temporary_folder
from attention_spectra.pipeline.execute.task import Workspace
from attention_spectra.pipeline.plan.config import load_defaults
from attention_spectra.pipeline.plan.jobs import GRAPH_RULES, WALK_RULES, Plan


def records_in_use(plan: Plan) -> set[Path] | None:
    """The entries that hold this config's records, or None if that cannot be told here."""
    if not has_libraries():
        return None
    workspace = Workspace(plan.cache, temporary_folder(), writes_store=False, opens_models=False)
    lookahead, used = Lookahead(workspace), set()
    for records in plan.jobs_of("records"):
        if lookahead.entry(records.input_from(*GRAPH_RULES)) is None:
            return None
        walks = records.input_from(*WALK_RULES)
        if walks.user_files and lookahead.model(records) and lookahead.entry(walks) is None:
            return None  # a user's design that fails, or whose intact records are not gathered
        for lookup in lookahead.lookups(records) or ():  # walks that were never drawn have none
            if lookup.record:
                used.add(lookup.record.file.parent)
    return used


def check_models_have_records(plan: Plan) -> None:
    """Refuse a model that has never run here: if its name is a slip, every record looks unused."""
    config, defaults = plan.config["extended"], load_defaults(plan.project)["extended"]
    of_experiments = {config["model"], *config["scaling_models"]}
    by_default = of_experiments & {defaults["model"], *defaults["scaling_models"]}
    not_named = by_default - set(plan.config["models"])
    for job in plan.jobs_of("model"):
        model, identity = job.params.model, job.params.identity
        has_records = any(plan.cache.glob(f"{STORE}/{identity}/*/{RECORD_FILE}"))
        has_records_of_0_1 = any(map(is_from_0_1, plan.cache.glob(f"model/*-{identity}")))
        if model not in not_named and not (has_records or has_records_of_0_1):
            raise InputError(
                f"the model {model} has no records in {plan.outdir}, so nothing was removed: "
                "correct its name, or leave it out of the config (`models=[]` names none)"
            )
