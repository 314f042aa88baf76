"""One class for each law. Every module here is loaded, so a new law needs no other line."""

from importlib import import_module
from pkgutil import walk_packages

for _module in walk_packages(__path__, f"{__name__}."):
    import_module(_module.name)
