"""Times the API beside its peers, each command, and the node. Each runs in a process of its own."""

import subprocess
import sys

PARTS = (
    ["model"],
    ["peers"],
    ["commands"],
    ["disk"],
    ["node", "--seconds", "40"],
    ["node", "--seconds", "40", "--rate", "1000"],
)

for name, *options in PARTS:
    print(f"\n## {' '.join([name, *options])}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)
