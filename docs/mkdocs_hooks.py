"""MkDocs hooks that add the root documents and the command reference, and reject resources on other hosts."""

import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import urlsplit

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import get_plugin_logger
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

_SITE_NAMES_BY_ROOT_FILE = {
    "README.md": "overview.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
    "LICENSE": "LICENSE.txt",
    "CITATION.cff": "CITATION.cff",
}
_COMMANDS_MARKER = "<!-- commands -->"
logger = get_plugin_logger("longcounsel")


def _rewrite_root_links(markdown: str) -> str:
    """Return `markdown` with its links, which are relative to the repository root, relative to the site's root."""
    for root_name, site_name in _SITE_NAMES_BY_ROOT_FILE.items():
        markdown = markdown.replace(f"]({root_name}", f"]({site_name}")
    return markdown.replace("](docs/", "](")


def _generate_command_reference() -> str:
    """Return a Markdown section for each command, from its help text."""
    command = [sys.executable, "-m", "typer", "longcounsel.flows.cli", "utils", "docs", "--name", "longcounsel"]
    markdown = subprocess.check_output(command, text=True)
    sections = markdown[markdown.index("\n## ") :]
    sections = re.sub(r"^\* `--(help|verbose)`.*\n", "", sections, flags=re.MULTILINE).replace("**Options**:\n\n\n", "")
    # Outside code, Markdown would read a placeholder such as <name> as an HTML tag.
    return re.sub(r"(`+)[^`]*\1|<", lambda match: match[0] if match[1] else "&lt;", sections)


class _ResourceCollector(HTMLParser):
    """Collects in `urls` the resources that a page's elements load."""

    def __init__(self) -> None:
        super().__init__()
        self.urls: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.urls += [url for name, url in attrs if url and (name == "src" or (name == "href" and tag != "a"))]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the root documents to `files`, so that their links are validated too."""
    repository_root = Path(config.config_file_path).parent
    for root_name, site_name in _SITE_NAMES_BY_ROOT_FILE.items():
        content = _rewrite_root_links((repository_root / root_name).read_text(encoding="utf-8"))
        files.append(File.generated(config, site_name, content=content))
    return files


def on_page_markdown(markdown: str, **_: object) -> str:
    """Return `markdown` with the command reference in place of its marker."""
    if _COMMANDS_MARKER not in markdown:
        return markdown
    return markdown.replace(_COMMANDS_MARKER, _generate_command_reference())


def on_post_page(output: str, page: Page, **_: object) -> None:
    """Log a warning, which fails a strict build, for each resource that the HTML `output` loads from another host."""
    collector = _ResourceCollector()
    collector.feed(output)
    for url in collector.urls:
        if urlsplit(url).netloc:
            logger.warning("%s loads %s from another host; copy the file into docs/", page.file.src_uri, url)
