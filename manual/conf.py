"""Sphinx's settings."""

project = html_title = "Attention Spectra"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "manual.mathml",
]

# Pages are read as GitHub reads them, so that one source serves both.
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes = False

autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # the docstrings give shapes, which say more
default_role = "literal"  # so that `name` in a docstring is code, as in Markdown

html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
