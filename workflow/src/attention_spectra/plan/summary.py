"""The jobs that sum a run up: the verdicts and the report."""

from attention_spectra.plan.jobs import Job, Plan, Section

SUMMARY_FILES = ["claims.tsv"]


def add_summary(plan: Plan, sections: list[Section]) -> list[Job]:
    """The jobs whose folders hold `SUMMARY_FILES`."""
    judged = [
        {
            "study": section.study,
            "subject": section.subject,
            "claims": section.claims,
            "tables": [job.name for job in section.tables],
        }
        for section in sections
    ]
    claims = plan.job(
        "claims",
        "claims",
        {"sections": judged},
        {"tables": [job for section in sections for job in section.tables]},
        code=sorted({f"claims/{section.study}.py" for section in sections}),
    )
    return [claims]
