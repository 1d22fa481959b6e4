"""Hashes of seeded training, scoring, replay and export: [PART OF A NAME]...

A change that should alter no result must leave these as they were. Compare them on one machine
only, since numpy's float functions differ in the last bit between CPUs.
"""

import contextlib
import hashlib
import json
import sys
import tempfile
from pathlib import Path

from pilotfish.controller import Policy
from tests.support import SAMPLES, pilotfish

STATES = sorted((SAMPLES / "states-v1").glob("*.pfp"))
TRAININGS = {
    "cable search": "auv --effort 0.05",
    "cable pid": "auv --method pid --effort 0.05",
    "cable olpomdp": "auv --method olpomdp --effort 0.01",
    "cable bluerov2": "bluerov2 --state observer --method search --effort 0.05",
    "cable four axes": "auv6 --effort 0.05",
    "cable perturb": f"auv --method perturb --from {SAMPLES}/cable.pfp --effort 0.05",
    "cable imitate": f"bluerov2 --imitate {f'{SAMPLES}/states-v1/cable-observer.pflog ' * 20}",
    "wall search": "epuck --effort 0.02 --side left",
    "wall pid": "epuck --method pid --effort 0.02",
    "wall actor-critic": "epuck --method actor-critic --effort 0.01",
    "wall perturb": f"epuck --method perturb --from {SAMPLES}/wall.pfp --effort 0.03",
    "wall imitate": f"epuck --imitate {f'{SAMPLES}/states-v1/wall-raw.pflog ' * 20}",
}


def trained(arguments):
    Path("p.pfp").unlink(missing_ok=True)
    with contextlib.suppress(AssertionError):  # So short a training may fail its task.
        pilotfish("train", *arguments.split(), "-o", "p.pfp", "--workers", 1)
    policy = Policy.load("p.pfp")
    return [[layer.weights.tolist() for layer in policy.float_layers], policy.training["score"]]


def scored(path):
    line = "evaluate", path, "--episodes", 40, "--json"
    return json.loads(pilotfish(*line).stdout) | {"policy": None}


def exported(source, output, *options):
    pilotfish("export", source, "-o", output, *options)
    text = Path(output).read_text("utf-8")
    return text[text.find("#ifndef") :] if output.endswith(".h") else text  # Not its comment.


def reported(log):
    run = json.loads(pilotfish("report", log, "-o", "r.html", "--json").stdout)["runs"][0]
    return sorted(run["measures"].items()), run["headline"], run["cause"]


def main(*wanted):
    jobs = {f"train {name}": (trained, line) for name, line in TRAININGS.items()}
    for path in STATES:
        log = path.with_suffix(".pflog")
        jobs |= {
            f"evaluate {path.stem}": (scored, path),
            f"replay {path.stem}": (lambda log: pilotfish("replay", log, "--json").stdout, log),
            f"report {path.stem}": (reported, log),
            f"export csv {path.stem}": (exported, log, "t.csv"),
            f"export c {path.stem}": (exported, path, "p.h", "--insist"),
        }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, (job, *arguments) in jobs.items():
            if not wanted or any(part in name for part in wanted):
                result = repr(job(*arguments)).replace(str(SAMPLES), "")
                print(hashlib.sha256(result.encode()).hexdigest()[:16], name, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
