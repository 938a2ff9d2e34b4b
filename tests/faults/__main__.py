"""Strike a deployment with faults, and check what came of it: `python -m tests.faults`."""

import argparse
import sys
from collections import Counter

from harness.cluster import local_cluster
from harness.deployment import Deployment
from perchcast.reading import read_paths
from tests.faults.driver import CLUSTER_FAULTS, FAULTS, PROCESS_FAULTS, Run, shuffled_faults
from tests.faults.launcher import GUARDS
from tests.faults.standbys import STANDBY_FAULTS, StandbyRun

# The checker reads every record at the end, and a long run fills log segments that Kafka would compact.
_UNCOMPACTED = {"log.cleaner.min.compaction.lag.ms": 12 * 3600 * 1000}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--transcripts", type=int, default=20_000)
    parser.add_argument("--faults", type=int, default=6 * len(FAULTS))
    parser.add_argument("--brokers", type=int, choices=(1, 3), default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--without", choices=GUARDS, help="take this guard out, to see the checker fail")
    parser.add_argument("--broadcasts", help="real transcripts to send as well, one with each fault")
    parser.add_argument("--standbys", action="store_true", help="run three writers, of which one leads")
    given = parser.parse_args()
    broadcasts = [each.full_text for each in read_paths([given.broadcasts])] if given.broadcasts else []
    kinds = [*(STANDBY_FAULTS if given.standbys else PROCESS_FAULTS)]
    kinds += CLUSTER_FAULTS if given.brokers > 1 else ["restart_broker"]
    faults = shuffled_faults(given.faults, given.seed, kinds)
    with (
        local_cluster(given.brokers, _UNCOMPACTED) as cluster,
        Deployment(cluster.address, cluster.folder) as deployment,
    ):
        run = (StandbyRun if given.standbys else Run)(
            deployment, cluster, given.seed, given.without, broadcasts
        )
        try:
            run.strike(faults, given.transcripts)
            found = run.check()
        except BaseException:
            print(*(process.log for process in deployment.processes[-5:]), sep="\n", file=sys.stderr)
            raise
        traffic = run.traffic
        print(
            f"{len(faults)} faults:", ", ".join(f"{count} {name}" for name, count in Counter(faults).items())
        )
        print(
            f"sent {len(traffic.versions):,} transcripts ({traffic.long} long), "
            f"{sum(map(len, traffic.versions.values())) - len(traffic.versions):,} corrections, "
            f"{traffic.repeats:,} repeats, {len(traffic.rejections):,} bad messages "
            f"and {sum(map(len, traffic.captions.values())):,} captions"
        )
        print(
            sum(each.log.count("Rebuilding") for each in deployment.processes), "rebuilds from a checkpoint"
        )
        parts = ("assignments", "codes", "rejected", "passages", "topics", "stories", "mentions", "commands")
        print("read", ", ".join(f"{len(deployment.messages(part)):,} {part}" for part in parts))
    print(*found[:20], f"{len(found)} problems", sep="\n")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
