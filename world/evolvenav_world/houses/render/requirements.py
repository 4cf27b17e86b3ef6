"""What rendering needs beyond the base install, and how to get it."""

import os
from importlib.util import find_spec
from pathlib import Path

from evolvenav_world.errors import UserError
from evolvenav_world.houses.render import library

MODULES = ("mitsuba", "pyoidn", "scipy", "trimesh")


def check_requirements() -> None:
    """Also points Mitsuba at LLVM 19, because it crashes with the older versions that it would find by itself."""
    if not library.archives():
        raise UserError("the furniture models are missing: sudo apt install sweethome3d-furniture")
    if missing := [module for module in MODULES if find_spec(module) is None]:
        raise UserError(f'rendering needs {", ".join(missing)}: run pip install ".[render]" in a clone')
    if "DRJIT_LIBLLVM_PATH" not in os.environ:
        llvm = next(Path("/usr/lib").glob("*/libLLVM-19.so"), None)
        if llvm is None:
            raise UserError("LLVM 19 is missing: sudo apt install libllvm19, or name it in DRJIT_LIBLLVM_PATH")
        os.environ["DRJIT_LIBLLVM_PATH"] = str(llvm)
