"""`./run docs`: builds the site with Sphinx, and fails on a broken link."""

import argparse
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sphinx.cmd.build import build_main

from attention_spectra.core.errors import InputError
from manual import PROJECT
from manual.config_keys import update_config_page
from manual.gallery import read_gallery
from manual.links import broken_links
from manual.staging import stage_pages

SITE_MARKER = ".attention-spectra"  # only a folder that has this file is replaced


def build_site(results: Path, site: Path) -> None:
    """Replace the folder `site` by the manual, with the report and the figures in `results`."""
    if site.exists() and not (site / SITE_MARKER).exists():
        raise InputError(f"{site} was not made by this command: move it, or give another --site")
    update_config_page()
    gallery = read_gallery(results)
    if not gallery.chapters:
        print(f"{results} has no finished run, so the site has no report and no figures")

    with TemporaryDirectory() as temporary:
        sources, built = Path(temporary) / "sources", Path(temporary) / "built"
        stage_pages(sources, gallery)
        options = ["--quiet", "--fail-on-warning", f"--conf-dir={PROJECT / 'manual'}"]
        if build_main([*options, f"--doctree-dir={temporary}/trees", str(sources), str(built)]):
            raise InputError("the manual has the faults above: mend them, and build it again")
        gallery.copy_files(built)
        if faults := broken_links(built):
            raise InputError("the site has broken links:\n" + "\n".join(faults))
        (built / SITE_MARKER).touch()
        shutil.rmtree(site, ignore_errors=True)
        shutil.move(built, site)
    print(f"The manual is in {site / 'index.html'}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run docs", description="Build the manual as a site.")
    parser.add_argument("--results", type=Path, default="results", help="the run's `outdir`")
    parser.add_argument("--site", type=Path, default="site", help="the folder to write")
    arguments = parser.parse_args()
    try:
        build_site(arguments.results, arguments.site)
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
