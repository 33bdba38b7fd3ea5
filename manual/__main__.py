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
from manual.gallery import NO_GALLERY, Gallery, read_gallery
from manual.links import broken_links
from manual.staging import stage_pages

DEFAULT_RESULTS = Path("results")
SITE_MARKER = ".attention-spectra"  # only a folder that has this file is replaced


def build_site(gallery: Gallery, site: Path) -> None:
    """Replace the folder `site` by the manual, with the gallery's report and figures."""
    is_taken = site.is_file() or any(site.glob("*"))
    if is_taken and not (site / SITE_MARKER).exists():
        raise InputError(f"{site} was not made by this command: move it, or give another --site")
    update_config_page()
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
        if site.exists():
            shutil.rmtree(site)
        shutil.move(built, site)
    print(f"The manual is in {site / 'index.html'}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run docs", description="Build the manual as a site.")
    parser.add_argument(
        "--results", type=Path, help="a run's `outdir`; by default results/, if any"
    )
    parser.add_argument("--site", type=Path, default="site", help="the folder to write")
    arguments = parser.parse_args()
    try:
        if arguments.results or DEFAULT_RESULTS.exists():
            gallery = read_gallery(arguments.results or DEFAULT_RESULTS)
        else:
            print(f"There is no {DEFAULT_RESULTS}/, so the site has no report and no figures")
            gallery = NO_GALLERY
        build_site(gallery, arguments.site.resolve())
    except InputError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
