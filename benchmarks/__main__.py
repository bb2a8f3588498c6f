"""python -m benchmarks [NAME...]: every figure in docs/performance.md. Linux only, on an otherwise idle machine."""

import subprocess
import sys

from benchmarks import assignments, extremes, in_process, intervals, served, weeks

BENCHMARKS = {
    each.__name__: each
    for module in (in_process, served, extremes, assignments, weeks, intervals)
    for each in module.BENCHMARKS
}

names = sys.argv[1:] or list(BENCHMARKS)
if unknown := set(names) - set(BENCHMARKS):
    sys.exit(f"There is no benchmark {min(unknown)}. They are: {', '.join(BENCHMARKS)}.")
if len(names) == 1:
    for line in BENCHMARKS[names[0]]():
        print(line, flush=True)
else:
    # A process for each, so that none inherits another's heap.
    for name in names:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
