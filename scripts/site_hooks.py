"""MkDocs hooks that let one set of pages read well both on a code host and as an offline site.

- A link to a file outside docs/, such as a module or a plugin's README, leads to a page that shows that file.
- Each section of api.md that is headed by a module's name gains that module's docstrings.
- Mathematics between dollar signs becomes MathML, which browsers typeset without a script.
"""

import html
import posixpath
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.plugins import get_plugin_logger
from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).parents[1]
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=[#)])")  # the path of a relative link
MODULE_SECTION = re.compile(r"^## `([\w.]+)`\n.*?(?=^## |\Z)", re.MULTILINE | re.DOTALL)
FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)
BAR = re.compile(r"<mo([^>]*>&#x0007C;)")  # browsers would space the bars of an absolute value as operators
# Most searches are for the commonest job. The API's names are headings, which would otherwise outrank every guide.
SEARCH_BOOSTS = {"align.md": 3, "api.md": 0.0005, "specification.md": 0.5}


def on_files(files, config):
    """Add a page for each file outside docs/ that a page links to."""
    waiting = [f"docs/{file.src_uri}" for file in files.documentation_pages()]
    while waiting:
        origin = waiting.pop()
        for link in LINK.findall((ROOT / origin).read_text("utf-8")):
            path = _resolved(link, origin)
            if path.startswith("docs/") or _uri(path) in files.src_uris:
                continue
            if not (ROOT / path).is_file():
                get_plugin_logger(__name__).warning(f"{origin} links to {link}, which is not a file")
                continue
            text, suffix = (ROOT / path).read_text("utf-8"), Path(path).suffix[1:]
            if suffix == "md":
                waiting.append(path)
                content = _relinked(text, path)
            else:
                content = f"---\nsearch: {{exclude: true}}\n---\n# `{path}`\n\n````{suffix}\n{text}````\n"
            files.append(File.generated(config, _uri(path), content=content, inclusion=InclusionLevel.NOT_IN_NAV))


def on_page_markdown(markdown, page, **_):
    name = page.file.src_uri
    if page.file.generated_by:
        return markdown
    if name in SEARCH_BOOSTS:
        page.meta["search"] = {"boost": SEARCH_BOOSTS[name]}
    if name == "api.md":
        markdown = MODULE_SECTION.sub(r"\g<0>\n::: \1\n\n", markdown)
    return _relinked(markdown, f"docs/{name}")


def on_page_content(content, **_):
    def typeset(formula):
        mathml = convert(html.unescape(formula[2]), display="block" if formula[1] == "div" else "inline")
        return BAR.sub(r'<mo lspace="0" rspace="0"\1', mathml)

    return FORMULA.sub(typeset, content)


def _resolved(link, origin):
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), link))


def _uri(path):
    """Give the place in the site of a file of the repository."""
    return path.removeprefix("docs/") if path.startswith("docs/") else f"source/{path}.md"


def _relinked(markdown, origin):
    folder = posixpath.dirname(_uri(origin)) or "."
    return LINK.sub(lambda link: posixpath.relpath(_uri(_resolved(link[0], origin)), folder), markdown)
