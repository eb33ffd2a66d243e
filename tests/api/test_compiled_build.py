"""Rules that source must follow because mypyc gives it another meaning, and that no interpreted run can show."""

import ast
from collections import defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parents[2] / "src" / "lanemask"
NEVER_COMPILED = ("__main__.py", "runtime/", "validate/")


def ambiguous_imports(text):
    origins = defaultdict(set)
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                origins[alias.asname or alias.name].add((node.module, alias.name))
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            origins[node.name].add(None)
    return [name for name, sources in origins.items() if len(sources) > 1]


def test_a_module_imports_one_thing_under_each_name():
    """mypyc keeps a function's imports among the module's globals, where another thread can replace them."""
    assert ambiguous_imports("def f():\n from a import x, y\ndef g():\n from b import x\n from a import y") == ["x"]
    texts = {path.relative_to(PACKAGE).as_posix(): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
    lazy = {name: text for name, text in texts.items() if "    from " in text and not name.startswith(NEVER_COMPILED)}
    assert {name: names for name, text in lazy.items() if (names := ambiguous_imports(text))} == {}
