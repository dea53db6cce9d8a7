"""Prints pip constraints that hold each dependency at the oldest version that we declare."""

import re
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
for requirement in (*project["dependencies"], *extras["lab"], *extras["cluster"]):
    name, oldest = re.split(r">=|,", requirement)[:2]
    print(f"{name}=={oldest}")
