"""A page that goes wrong must stop the build."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = """---
jupytext: {{text_representation: {{extension: .md, format_name: myst}}}}
kernelspec: {{name: python3, display_name: Python 3}}
---

# A page

```{{code-cell}} ipython3
from nmfsep.notebook import explore
explore(lambda x: str({formula}), x=[1, 0])
```

The answer is {{eval}}`{quoted}`.
"""


@pytest.mark.parametrize(
    ("formula", "quoted", "cause"), [("1 / x", "42", "ZeroDivisionError"), ("x", "y", "NameError")]
)
def test_an_exception_fails_the_build(tmp_path, formula, quoted, cause):
    shutil.copy(ROOT / "_config.yml", tmp_path)
    shutil.copytree(ROOT / "book/_static", tmp_path / "book/_static")
    shutil.copy(ROOT / "book/references.bib", tmp_path / "book")
    (tmp_path / "_toc.yml").write_text("root: page")
    (tmp_path / "page.md").write_text(PAGE.format(formula=formula, quoted=quoted))
    command = [Path(sys.executable).with_name("jupyter-book"), "build", tmp_path, "-W"]
    build = subprocess.run(command, capture_output=True, text=True)
    assert build.returncode != 0
    assert cause in build.stdout + build.stderr
