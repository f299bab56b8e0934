import sys

from support import ROOT

# The benchmarks are scripts that import their neighbours.
sys.path.append(str(ROOT / "bench"))
