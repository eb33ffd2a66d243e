"""A mypy plug-in for the compiled build, which keeps `typing` and `collections` out of `lanemask compile`.

mypyc folds `Final` away but still imports it, and `typing`, with `re` and `enum` behind it, takes longer to import
than most kernels take to compile.
"""

from mypy.build import PRI_MED
from mypy.nodes import ImportFrom
from mypy.plugin import Plugin

FOLDED = {"typing": {"Final", "ClassVar", "TYPE_CHECKING"}, "__future__": {"annotations"}}
ABSTRACT_TYPES = "_collections_abc"  # what collections.abc stands for; Python loads it as it starts


class LeanImports(Plugin):
    def get_additional_deps(self, file):
        if not file.fullname.startswith("lanemask"):
            return []
        for node in file.imports:
            if isinstance(node, ImportFrom):
                node.is_mypy_only |= {name for name, _ in node.names} <= FOLDED.get(node.id, set())
                if node.id == "collections.abc":
                    node.id = ABSTRACT_TYPES
        return [(PRI_MED, ABSTRACT_TYPES, -1)]


def plugin(version):
    return LeanImports
