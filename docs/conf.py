"""Sphinx's settings for `make docs`.

The site's source is the root of the checkout, so that a link between the README, the changelog and
the pages works both in the site and in a browser of the repository.
"""

import re

from sphinx.application import Sphinx

project = "array_select"
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md"]
exclude_patterns = [".*", "build"]

html_theme = "furo"
html_title = project
html_show_copyright = False
myst_heading_anchors = 3
default_role = "py:obj"  # so that a function's name in a docstring is a link
add_module_names = False
autodoc_typehints = "none"
autodoc_member_order = "bysource"
napoleon_use_ivar = True
napoleon_use_param = False  # which would repeat a description that several parameters share
napoleon_use_rtype = False
smartquotes = False  # an option's value must stay as it is typed


def list_pages(app: Sphinx, name: str, source: list[str]) -> None:
    """Fill the sidebar from the README's table of pages."""
    if name == root_doc:
        pages = re.findall(r"(?m)^\| \[(.+?)\]\(([\w/-]+)\.md\) \|", source[0])
        entries = "".join(f"{title} <{page}>\n" for title, page in pages)
        source[0] += f"\n```{{toctree}}\n:hidden:\n{entries}```\n"


def setup(app: Sphinx) -> None:
    app.connect("source-read", list_pages)
