"""A mypy plug-in for the compiled build, which makes `lanemask compile` start sooner.

mypyc folds `Final` away but still imports it, and `typing`, with `re` and `enum` behind it, takes longer to import
than most kernels take to compile. And mypyc loads a compiled package without searching the disk only where a module
imports that package by name.
"""

from mypy.build import PRI_MED
from mypy.nodes import Import, ImportFrom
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
        packages = sorted({package for node in file.defs for package in packages_behind(node)})
        if packages and not file.is_package_init_file():
            file.defs.insert(0, Import([(package, None) for package in packages]))
        return [(PRI_MED, name, -1) for name in (ABSTRACT_TYPES, *packages)]


def packages_behind(node):
    parts = node.id.split(".") if isinstance(node, ImportFrom) and node.id.startswith("lanemask.") else []
    return [".".join(parts[:end]) for end in range(2, len(parts))]


def plugin(version):
    return LeanImports
