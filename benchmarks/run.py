"""Measures adflint's time and memory: python benchmarks/run.py [FACTORY] [--worst-cases | --growth | --history]

FACTORY is a git layout; without one, a factory is generated. factorylint is measured too if it is on PATH.
Needs Linux or macOS.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import factories

ADFLINT = [sys.executable, "-c", "from adflint.cli import main; main()"]
FLOOR = (
    "import json, pathlib, sys\nfor file in pathlib.Path(sys.argv[1]).rglob('*.json'): json.loads(file.read_bytes())"
)
NAMING = {kind: {"naming": {"pattern": "^[a-z]"}} for kind in ("pipelines", "datasets", "linked_services", "triggers")}
REPEATS = 5
# A command that changes its input names this folder, and gets a fresh copy there each time.
COPY = "copy"


def measure(command, folder, repeats=REPEATS, original=None):
    """The median CPU seconds with those of its workers, the peak MiB, and the median wall seconds of a new process."""
    seconds, peak, waits = [], 0, []
    for _ in range(repeats):
        if COPY in command:
            writable_copy(original, folder / COPY)
        with tempfile.TemporaryFile() as errors:
            started = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            waits.append(time.perf_counter() - started)
            errors.seek(0)
            if (complaint := errors.read().decode()) or os.waitstatus_to_exitcode(status) not in (0, 1):
                sys.exit(f"{command} failed: {complaint}")
        seconds.append(usage.ru_utime + usage.ru_stime)
        peak = max(peak, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
    return statistics.median(seconds), peak, statistics.median(waits)


def writable_copy(original, target):
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(original, target, copy_function=shutil.copyfile)
    for folder, _, _ in os.walk(target):
        os.chmod(folder, 0o755)
    return target


def layout_of(factory):
    return next(folder.parent for folder in sorted(factory.rglob("pipeline")) if folder.is_dir())


def edited(layout, target):
    """In one pipeline of ten, the last two arrows become On completion, so that failures play out differently."""
    for file in sorted(writable_copy(layout, target).glob("pipeline/*.json"))[::10]:
        pipeline = json.loads(file.read_bytes())
        steps = pipeline["properties"].get("activities", [])
        for arrow in [arrow for step in steps for arrow in step.get("dependsOn", [])][-2:]:
            arrow["dependencyConditions"] = ["Completed"]
        factories.b.save(file, pipeline)
    return target


def saved_tests(factory, target):
    subprocess.run([*ADFLINT, "check", factory, "--save-tests", target], capture_output=True, check=False)
    return target


def tenfold(layout, target):
    for file in list(writable_copy(layout, target).glob("pipeline/*.json")):
        pipeline = json.loads(file.read_bytes())
        for copy in range(9):
            name = f"{pipeline['name']}_copy{copy}"
            factories.b.save(file.with_name(f"{name}.json"), {**pipeline, "name": name})
    return target


def compare(factory, scratch):
    layout = layout_of(factory)
    files = sorted(layout.glob("pipeline/*.json"), key=lambda file: file.stat().st_size)
    rows = {
        "Floor: read and parse the JSON": [sys.executable, "-c", FLOOR, factory],
        f"adflint check, {len(files):,} pipelines": [*ADFLINT, "check", factory],
        "adflint check --format json": [*ADFLINT, "check", factory, "--format", "json"],
        "adflint check --format sarif": [*ADFLINT, "check", factory, "--format", "sarif"],
        "adflint check, the median file": [*ADFLINT, "check", files[len(files) // 2]],
        "adflint check, the largest file": [*ADFLINT, "check", files[-1]],
        "adflint check, ten times the pipelines": [*ADFLINT, "check", tenfold(layout, scratch / "tenfold")],
        "adflint check --fix --unsafe-fixes": [*ADFLINT, "check", COPY, "--fix", "--unsafe-fixes"],
        "adflint test, of the saved proofs": [*ADFLINT, "test", saved_tests(factory, scratch / "tests")],
        "adflint report": [*ADFLINT, "report", factory, "--format", "html"],
        "adflint lineage": [*ADFLINT, "lineage", factory],
        "adflint impact": [*ADFLINT, "impact", json.loads(files[-1].read_bytes())["name"], factory],
        "adflint diff, with itself": [*ADFLINT, "diff", factory, factory],
        "adflint diff, a tenth of the pipelines edited": [*ADFLINT, "diff", layout, edited(layout, scratch / "edited")],
        "adflint simulate, the largest file": [*ADFLINT, "simulate", files[-1]],
        "adflint eval": [*ADFLINT, "eval", "@addDays('2026-03-01', -1, 'yyyy-MM-dd')"],
        "adflint rules": [*ADFLINT, "rules"],
        "adflint explain": [*ADFLINT, "explain", "swallowed-failure"],
    }
    if factorylint := shutil.which("factorylint"):
        config = factories.b.save(scratch / "naming.json", {"resources": NAMING})
        rows["factorylint (names only)"] = [factorylint, "lint", "--config", config, "--resources", layout]
    print("| What | Wall seconds | CPU seconds | Times the floor | MiB |\n|---|---|---|---|---|")
    floor = 0
    for name, command in rows.items():
        seconds, peak, wall = measure(command, scratch, original=factory)
        floor = floor or seconds
        print(f"| {name} | {wall:.2f} | {seconds:.2f} | {seconds / floor:.1f} | {peak:.0f} |", flush=True)


def growth(factory, scratch):
    usual = layout_of(factory)
    changed = edited(usual, scratch / "edited")
    sizes = {1: (usual, changed), 10: (tenfold(usual, scratch / "tenfold"), tenfold(changed, scratch / "both"))}
    figures = {}
    for times, (layout, new) in sizes.items():
        exported, source = factories.history(scratch / f"history{times}", 10_000 * times, False, 50 * times)
        rows = {
            "check --fix --unsafe-fixes": ["check", COPY, "--fix", "--unsafe-fixes"],
            "test, of the saved proofs": ["test", saved_tests(layout, scratch / f"tests{times}")],
            "diff, a tenth of the pipelines edited": ["diff", layout, new],
            "report, as HTML": ["report", layout, "--format", "html"],
            "lineage": ["lineage", layout],
            "history, 10,000 activity runs of 50 pipelines": ["history", exported, "--from", source],
        }
        for name, arguments in rows.items():
            figures.setdefault(name, []).extend(measure([*ADFLINT, *arguments], scratch, 1, layout)[:2])
    print("| What | CPU seconds | Tenfold | Ratio | MiB | Tenfold | Ratio |\n|---|---|---|---|---|---|---|")
    for name, (seconds, peak, more_seconds, more_peak) in figures.items():
        cpu = f"{seconds:.2f} | {more_seconds:.2f} | {more_seconds / seconds:.1f}"
        print(f"| adflint {name} | {cpu} | {peak:.0f} | {more_peak:.0f} | {more_peak / peak:.1f} |")


def worst_cases(scratch):
    cases = {
        "activities, each depending on all before it": (factories.dense, 120),
        "pipelines in a chain of calls": (factories.chain, 100),
        "pipelines in one ARM template": (factories.template, 5000),
    }
    print("\n| Shape | Size in KiB | CPU seconds | MiB |\n|---|---|---|---|")
    for name, (build, size) in cases.items():
        for part in (size // 2, size):
            path = build(scratch / f"{build.__name__}{part}", part)
            kib = sum(file.stat().st_size for file in ([path] if path.is_file() else path.rglob("*.json"))) >> 10
            seconds, peak, _ = measure([*ADFLINT, "check", path], scratch, 3)
            print(f"| {part:,} {name} | {kib:,} | {seconds:.2f} | {peak:.0f} |", flush=True)


def history(scratch):
    print("\n| Activity runs | Form | Size in MiB | CPU seconds | MiB |\n|---|---|---|---|---|")
    for form in ("JSON Lines", "One list"):
        for size in (50_000, 100_000):
            exported, factory = factories.history(scratch / "history", size, form == "One list")
            seconds, peak, _ = measure([*ADFLINT, "history", exported, "--from", factory], scratch, 1)
            print(f"| {size:,} | {form} | {exported.stat().st_size >> 20} | {seconds:.1f} | {peak:.0f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("factory", nargs="?", type=Path)
    parser.add_argument("--worst-cases", action="store_true", help="measure those too, each at two sizes")
    parser.add_argument("--growth", action="store_true", help="measure only how six commands take tenfold input")
    parser.add_argument("--history", action="store_true", help="measure only the replay of run history")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        if args.history:
            history(scratch)
            return
        factory = args.factory.resolve() if args.factory else factories.typical(scratch / "typical", 350)
        (growth if args.growth else compare)(factory, scratch)
        if args.worst_cases:
            worst_cases(scratch)


if __name__ == "__main__":
    main()
