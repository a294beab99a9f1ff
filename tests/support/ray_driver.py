"""Runs commands on a Ray cluster of two nodes. Only for a network namespace that has nothing but loopback."""

import socket
from pathlib import Path

from ray.cluster_utils import Cluster

from sgcore.images import digest_pixels, load_image
from sgeval.cli import main
from tests.support import slow_fakes
from tests.support.scenes import TOY


def status_of(*arguments):
    try:
        main(list(arguments))
    except SystemExit as ending:
        return ending.code


if __name__ == "__main__":
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    slow_fakes.install()
    node = {"num_cpus": 1, "object_store_memory": 80 * 2**20}
    cluster = Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        cluster.wait_for_nodes()
        Path("die").touch()
        print(status_of("eval", "suite", "outputs", "-o", "on-ray", "--judge", "rules", "--ray", cluster.address))
        Path("extracted.log").rename("eval.log")
        Path("poison").write_text(digest_pixels(load_image(Path("photos/1.png"))))
        photos = [f"photos/{number}.png" for number in range(3)]
        print(status_of("extract", *photos, "-o", "poisoned.jsonl", "--ray", cluster.address))
        Path("poison").rename("fault")
        print(status_of("extract", *photos, "-o", "mended.jsonl", "--ray", cluster.address, "--workers", "1"))
        print(status_of("run", "suite", "--model", TOY, "-o", "ray-outputs", "--ray", cluster.address))
        Path("guided").touch()
        for name, place in (("guided-here", ()), ("guided-on-ray", ("--ray", cluster.address))):
            print(status_of("eval", "suite", "outputs", "-o", name, "--judge", "rules", *place))
    finally:
        cluster.shutdown()
