import ast
import subprocess
import sys
from pathlib import Path

import pytest

import nmfsep

PACKAGE = Path(nmfsep.__file__).parent
LAYERS = ["engine", "signals", "files", "models", "tasks", "experiments", "training"]
LAYERS += ["notebook", "cli"]


def imports(folder):
    for path in (PACKAGE / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def test_every_folder_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_imports_point_downward(layer):
    used = {(name + ".").split(".")[1] for name in imports(layer) if name.startswith("nmfsep")}
    below = LAYERS[: LAYERS.index(layer) + 1]
    assert used <= {"errors", *below, *["showing"] * ("tasks" in below)}


def test_the_engine_needs_only_numpy_and_scipy():
    libraries = {name.split(".")[0] for name in imports("engine")} - sys.stdlib_module_names
    assert libraries == {"nmfsep", "numpy", "scipy"}


def test_importing_loads_nothing_heavy():
    code = "import sys, nmfsep.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "nmfsep" in loaded
    assert not {"librosa", "matplotlib", "sklearn", "pandas", "av", "jax"} & set(loaded)
