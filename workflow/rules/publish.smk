# Copies results from the cache to their stable paths: one rule for each folder.

for publication in RUN.publications:

    rule:
        name:
            f"publish_{publication.name}"
        input:
            sources=sources_of(publication),
            earlier=published_before(publication),
        output:
            marker=str(publication.marker),
            files=[captioned(publication, path) for path in publication.paths],
        log:
            str(PLAN.outdir / "logs" / "publish" / f"{publication.name}.log"),
        localrule: True
        conda:
            ENVIRONMENT
        params:
            folder=publication.folder,
            files=publication.files,
            siblings=publication.siblings,
        message:
            f"publish {publication.folder or 'the report'}"
        script:
            "../scripts/publish.py"
