"""Runs arc-crm on a two-node Ray cluster, and kills the worker node midway. Only for a loopback-only namespace."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

from ray.cluster_utils import Cluster

assert [
    name for _, name in socket.if_nameindex() if name != "lo" and not name.startswith(("tunl", "sit", "ip6tnl"))
] == []

out, *arguments = sys.argv[1:]
cluster = Cluster(
    initialize_head=True, head_node_args={"num_cpus": 1, "include_dashboard": False, "object_store_memory": 10**8}
)
try:
    worker = cluster.add_node(num_cpus=2, object_store_memory=10**8)
    cluster.wait_for_nodes()
    run = subprocess.Popen([sys.executable, "-m", "arc_crm", *arguments, "--out", out, "--ray", cluster.address])
    while len(list(Path(out).glob("episodes/*/*"))) < 8 and run.poll() is None:
        time.sleep(0.02)
    assert run.poll() is None, "The run ended before the node could be lost."
    if not os.environ.get("ARC_KEEP_RAY_NODE"):
        cluster.remove_node(worker, allow_graceful=False)
    sys.exit(run.wait())
finally:
    cluster.shutdown()
