"""A Ray cluster of two nodes, to be run in namespaces of its own.

The first line on stdin fills the head node, so that new work goes to the other. The second kills that other node and
frees the head. The end of input stops the cluster.
"""

import os
import select
import subprocess
import sys

import ray
from ray.cluster_utils import Cluster
from ray.util.placement_group import placement_group, remove_placement_group


def kill(cluster, node):
    """Workers outlive their node by a moment, which is long enough to finish a short run. So wait for them."""
    raylet = node.all_processes["raylet"][0].process.pid
    workers = subprocess.check_output(["pgrep", "--parent", str(raylet), "--full", "^ray::"]).split()
    endings = [os.pidfd_open(int(pid)) for pid in workers]
    cluster.remove_node(node, allow_graceful=False)
    for ending in endings:
        assert select.select([ending], [], [], 120)[0]


if __name__ == "__main__":
    node = {"num_cpus": 1, "object_store_memory": 100 << 20}
    head = {**node, "include_dashboard": False, "resources": {"head": 1}}
    cluster = Cluster(initialize_head=True, head_node_args=head)
    try:
        second = cluster.add_node(wait=False, **node)
        cluster.wait_for_nodes(timeout=240)
        answers, sys.stdout = sys.stdout, sys.stderr  # Ray prints its own news.
        print(cluster.address, file=answers, flush=True)
        if sys.stdin.readline():
            ray.init(cluster.address, log_to_driver=False)
            filler = placement_group([{"CPU": 1, "head": 1}])
            assert filler.wait(240)
            print("filled", file=answers, flush=True)
        if sys.stdin.readline():
            kill(cluster, second)
            remove_placement_group(filler)
            print("killed", file=answers, flush=True)
        sys.stdin.read()
    finally:
        ray.shutdown()
        cluster.shutdown()
