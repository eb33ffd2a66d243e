"""The README and the pages of docs/, as fenced blocks, links and anchors."""

import re
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]


class Block(NamedTuple):
    """`output` is the text block that follows a block of commands or Python."""

    place: str
    language: str
    code: str
    output: str | None = None


class Page:
    def __init__(self, path):
        self.path, self.name, self.text = path, path.name, path.read_text()
        self._tokens = MarkdownIt("commonmark").enable("table").parse(self.text)
        inline = [child for token in self._tokens for child in token.children or []]
        self.links = [
            token.attrs.get("href") or token.attrs["src"]
            for token in inline
            if token.tag in ("a", "img") and token.attrs
        ]
        self.code_spans = [token.content for token in inline if token.type == "code_inline"]
        self.anchors = [_anchor(title.content) for token, title in self._pairs() if token.type == "heading_open"]

    def _pairs(self):
        return zip(self._tokens, self._tokens[1:], strict=False)

    def sections(self):
        """The blocks under each heading of the first two levels."""
        sections = {}
        for index, token in enumerate(self._tokens):
            if token.type == "heading_open" and token.tag in ("h1", "h2"):
                blocks = sections.setdefault(_anchor(self._tokens[index + 1].content), [])
            elif token.info == "text" and self._tokens[index - 1].info in ("sh", "python"):
                blocks[-1] = blocks[-1]._replace(output=token.content)
            elif token.type in ("fence", "code_block"):
                blocks.append(Block(f"{self.name}:{token.map[0] + 1}", token.info, token.content))
        return {anchor: blocks for anchor, blocks in sections.items() if blocks}


def _anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


PAGES = {path.name: Page(path) for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
