"""Lets pip build the project with its Makefile. pyproject.toml has the rest."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_py import build_py

SCRATCH = Path(os.environ.get("BUILD", "build"), "setuptools")


class BuildWithMake(build_py):
    """Installs into the package `fusecheck`, and moves the backend out to where Python looks."""

    def run(self) -> None:
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()
        prefix = Path(self.build_lib, "fusecheck").resolve()
        make = ["make", f"-j{len(os.sched_getaffinity(0))}", "install", f"PREFIX={prefix}"]
        subprocess.run(make, check=True, env=os.environ | {"MAKEFLAGS": "", "DESTDIR": ""})
        library = shutil.copy(prefix / "lib/libfusec.so", prefix.with_name("fusec"))
        for folder in ("include", "lib", "share/fusecheck/fusec"):
            shutil.rmtree(prefix / folder)
        subprocess.run(["strip", "--strip-debug", library, *prefix.glob("bin/*")], check=True)


class NativeDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    """Nothing in it links against Python."""

    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


SCRATCH.mkdir(parents=True, exist_ok=True)
setup(
    version=re.findall(r"^VERSION := (.*)", Path("Makefile").read_text(), re.MULTILINE)[0],
    distclass=NativeDistribution,
    cmdclass={"build_py": BuildWithMake, "bdist_wheel": WheelForAnyPython},
    options={"build": {"build_base": str(SCRATCH)}, "egg_info": {"egg_base": str(SCRATCH)}},
)
