# The verdicts, the report, the copies at the stable paths, and the commands about them.


use rule stage as claims with:
    """Gather the verdicts and the measures."""
    input:
        tables=table_entries,
        measures=made_by("measures"),
    output:
        entry("claims"),
    localrule: True


use rule stage as page with:
    """Write the report, the provenance and the LaTeX macros."""
    input:
        claims=made_by("claims"),
        figures=made_by("figures"),
        tables=table_entries,
    output:
        entry("page"),
    localrule: True


for publication in RUN.publications:

    rule:
        name:
            f"publish_{publication.name}"
        input:
            sources=sources_of(publication),
            earlier=published_before(publication),
        output:
            marker=str(publication.marker),
            files=[result_path(publication, path) for path in publication.paths],
        log:
            str(PLAN.outdir / "logs" / "publish" / f"{publication.name}.log"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            folder=publication.folder,
            files=publication.files,
            current_markers=publication.current_markers,
            input_files=lambda _wildcards: RUN.input_files,
        message:
            f"publish {publication.folder or 'the report'}"
        script:
            "../scripts/publish.py"


rule verify:
    """Compare the claims with config/recorded.json. With no output, it runs whenever asked."""
    input:
        summary=published([RUN.summary]),
        claims=lambda _wildcards: entries_of([RUN.claims]),
    log:
        str(PLAN.outdir / "logs" / "verify.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        config=lambda _wildcards: PLAN.config,
        project=lambda _wildcards: str(PROJECT),
        studies=sorted({section.chapter for section in RUN.reported}),
        command="verify",
    message:
        "{params.command}"
    script:
        "../scripts/{params.command}.py"


use rule verify as record with:
    """Make this run the reference: config/recorded.json and the results in the docs."""
    log:
        str(PLAN.outdir / "logs" / "record.log"),
    localrule: True
    params:
        command="record",


rule prune:
    """Remove the cache entries and logs that this config does not use, but no model's records."""
    log:
        str(PLAN.outdir / "logs" / "prune.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        paths=lambda _wildcards: unused_paths(with_records=False),
        listing=lambda _wildcards: unused_listing(with_records=False),
    message:
        "{params.listing}"
    script:
        "../scripts/prune.py"


use rule prune as prune_records with:
    """The same, and the records that this config does not use."""
    log:
        str(PLAN.outdir / "logs" / "prune_records.log"),
    localrule: True
    params:
        paths=lambda _wildcards: unused_paths(with_records=True),
        listing=lambda _wildcards: unused_listing(with_records=True),
