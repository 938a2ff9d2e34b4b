"""The delay from a live caption to its mention: `python -m benchmarks.speed.caption_delay DATA`.

BBC episodes are sent cue by cue, at the pace of speech, each as a channel of its own.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from benchmarks import corpora
from harness.deployment import Deployment, local_broker
from perchcast.text.transcript import epoch_seconds

CHANNELS, SECONDS = 20, 240


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    episodes = corpora.rows(parser.parse_args().data, "bbc_global_news_asr")[-CHANNELS:]
    cues = sorted(
        (cue["end"], f"channel {place}", cue["text"])
        for place, episode in enumerate(episodes)
        for cue in episode["cues"]
    )
    with local_broker() as broker, Deployment(broker.address, broker.folder.parent) as deployment:
        deployment.serve().ready()
        deployment.run("watch", "add", "people", "people OR president OR government").check_returncode()
        started, delays = time.monotonic(), []
        while (now := time.monotonic() - started) < SECONDS:
            while cues[0][0] <= now:
                _, source, text = cues.pop(0)
                deployment.send(text, source, deployment.captions)
            new = deployment.records("mentions")[len(delays) :]
            delays += [time.time() - epoch_seconds(mention["time"]) for mention in new]
            time.sleep(0.2)
    least, median, worst = np.percentile(delays, [0, 50, 100])
    print(
        f"{len(delays)} mentions: {least:.0f} s at least, a median of {median:.0f} s, {worst:.0f} s at most"
    )


if __name__ == "__main__":
    main()
