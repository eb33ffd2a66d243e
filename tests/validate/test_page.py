import re
from html.parser import HTMLParser

import numpy as np
from planted import TRIPLES, check_with, editing, kernel, launch_with

from lanemask.ir.opcodes import Op
from lanemask.validate.page import render

NUMBERS = np.arange(64, dtype=np.int32)
LOOP = kernel("""
  br label %"<script>"
"<script>":
  %n = phi i32 [0, %entry], [%next, %"<script>"]
  %next = add i32 %n, 3
  %again = icmp slt i32 %next, %x
  br i1 %again, label %"<script>", label %done
done:
  %y = add i32 %next, 1
  store i32 %y, ptr addrspace(1) %at""")


class Page(HTMLParser):
    def __init__(self, report):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(render(report))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def count(self, tag, css_class=""):
        return sum(name == tag and css_class in attributes.get("class", "") for name, attributes in self.tags)


def test_the_page_shows_the_bad_pass_and_keeps_names_as_text():
    page = Page(check_with(LOOP, launch_with(NUMBERS), editing("y", lambda y: setattr(y, "opcode", Op.SUB))))
    assert "the first bad pass is planted" in page.text
    assert (page.count("del"), page.count("ins"), page.count("td", "differs")) == (1, 1, 64)
    assert (page.count("rect"), page.count("rect", "divergent"), page.count("path", "backward")) == (6, 2, 2)
    assert '"<script>"' in page.text
    assert page.count("script") == 0
    assert not any("src" in attributes or "href" in attributes for _, attributes in page.tags)


def test_the_page_shows_register_pressure():
    names = [f"%v{index}" for index in range(20)]
    loads = [f"{name} = load volatile i32, ptr addrspace(1) %from" for name in names]
    stores = [f"store volatile i32 {name}, ptr addrspace(1) %at" for name in names]
    for text, low, high in ((TRIPLES, 2, 6), (kernel("\n".join(loads + stores)), 20, 26)):
        words = Page(check_with(text, launch_with(NUMBERS))).text.partition(": at most ")[2].split()
        assert low <= int(words[0]) <= high


def test_the_diff_of_selection_goes_straight_to_the_code():
    page = render(check_with(TRIPLES, launch_with(NUMBERS))).partition("after amdgpu-isel</th>")[2]
    assert re.findall("<ins>([a-z]+):", page)[:2] == ["name", "body"]
