"""Loads the native modules with their switches. The checkout is only read."""

import importlib
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import spec_from_file_location

from tools.bite.sites import ROOT, SWITCH, add_switches, native_modules


class Switchboard:
    """Notes which sites are `reached`, and keeps the `disabled` one from having any effect."""

    def __init__(self):
        trees = native_modules()
        self.sites = add_switches(trees)
        self.reached, self.disabled = set(), None
        files = {site.file for site in self.sites}
        self._trees = {_module_name(file): (str(ROOT / file), trees[file]) for file in files}

    def install(self):
        if "ledger" in sys.modules:
            raise RuntimeError("ledger was imported before its checks had their switches")
        sys.meta_path.insert(0, self)
        for name in sorted(self._trees):
            importlib.import_module(name)

    def is_enabled(self, name):
        self.reached.add(name)
        return name != self.disabled

    def find_spec(self, name, path=None, target=None):
        if name not in self._trees:
            return None
        file, tree = self._trees[name]
        return spec_from_file_location(name, file, loader=_Loader(name, file, tree, self.is_enabled))


class _Loader(SourceFileLoader):
    def __init__(self, name, file, tree, switch):
        super().__init__(name, file)
        self._tree, self._switch = tree, switch

    def exec_module(self, module):
        setattr(module, SWITCH, self._switch)
        exec(compile(self._tree, self.path, "exec"), vars(module))


def _module_name(file):
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
