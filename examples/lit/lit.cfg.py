"""A stand-alone lit suite. In LLVM's own, `llpoison` only has to be on PATH."""

import os
import shutil

import lit.formats

config, lit_config = globals()["config"], globals()["lit_config"]  # lit supplies both

config.name = "llpoison-example"
config.suffixes = [".ll"]
config.test_format = lit.formats.ShTest()

# FileCheck and not lie beside the real opt, under those names.
opt = shutil.which("opt-22") or shutil.which("opt") or lit_config.fatal("opt is not on PATH")
tools = os.path.dirname(os.path.realpath(opt))
config.environment["PATH"] = os.pathsep.join([tools, os.environ["PATH"]])
