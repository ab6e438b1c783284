"""Transcribes a folder or a list of files on a Ray cluster. Every node must see the same paths."""

import json
import os
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fluister import _core
from fluister.ray.stage import make_options, output_files, transcribe
from fluister.utils import download_model


def parse_arguments() -> Namespace:
    parser = ArgumentParser(prog="fluister-ray", description=__doc__)
    parser.add_argument("input", type=Path, help="a folder, or a text file with a path on each line")
    parser.add_argument(
        "-o", "--output-dir", type=Path, required=True, help="output folder; finished files are skipped"
    )
    parser.add_argument("-f", "--format", default="txt", help="output formats, such as txt,srt [txt]")
    parser.add_argument("--overwrite", action="store_true", help="replace existing files without keeping a backup")
    parser.add_argument("-m", "--model", default="small", help="model name or path [small]")
    parser.add_argument("-l", "--language", default="auto", help="spoken language, or auto to detect it [auto]")
    parser.add_argument("--task", default="transcribe", help="transcribe or translate [transcribe]")
    parser.add_argument("--beam-size", type=int, default=5, help="beam size; 1 is greedy [5]")
    parser.add_argument("--device", default="auto", help="device that runs the model [auto]")
    parser.add_argument("--address", help="address of the Ray cluster [the running cluster, or else a new local one]")
    parser.add_argument("--cpus", type=int, help="CPUs per actor [as many as the smallest node has, up to 8]")
    parser.add_argument("--actors", type=int, help="number of actors [as many as fit in the cluster]")
    parser.add_argument("--batch-size", type=int, default=8, help="files that an actor gets at once [8]")
    arguments = parser.parse_args()
    for name in ("cpus", "actors", "batch_size"):
        if (value := getattr(arguments, name)) is not None and value < 1:
            parser.error(f"--{name.replace('_', '-')} must be 1 or more.")
    return arguments


def list_files(source: Path) -> list[Path]:
    if source.is_dir():
        found = (path for path in source.rglob("*") if path.is_file())
        shown = (path for path in found if not any(part.startswith(".") for part in path.relative_to(source).parts))
        return sorted(path for path in shown if _core.is_media_name(path))
    lines = _core.read_text_file(source).split("\n")
    return list(dict.fromkeys(Path(os.path.normpath(source.parent / line)) for line in lines if line.strip()))


def plan(source: Path, output_dir: Path) -> list[dict[str, str]]:
    """Pairs each input with its output path, which keeps the input's folders and extension to avoid collisions."""
    root = source if source.is_dir() else source.parent
    rows = []
    for path in list_files(source):
        # The output path must not depend on the other inputs, or adding a file to the list could move existing outputs.
        name = path.relative_to(root if path.is_relative_to(root) else path.anchor)
        rows.append({"path": str(path), "output": str(output_dir / name)})
    return rows


def is_done(row: dict[str, str], formats: list[str]) -> bool:
    source = _core.Provenance(row["path"], [])
    return all(_core.inspect_output(path, source).is_finished for path in output_files(row["output"], formats))


def report(results: Iterable[dict[str, Any]]) -> Counter[str]:
    """Prints one line of JSON per result, and returns the number of files with each status."""
    counts = Counter[str]()
    # Ray prints messages to stdout until the process exits. Redirect them, so that stdout holds only JSON.
    output, sys.stdout = sys.stdout, sys.stderr
    for result in results:
        for warning in result["warnings"].splitlines():
            print(f"fluister-ray: warning: {warning}", file=sys.stderr)
        line = {key: result[key] for key in ("path", "language", "seconds", "error", "status")}
        print(json.dumps(line | {"lost_spans": json.loads(result["lost_spans"])}), file=output, flush=True)
        counts[result["status"]] += 1
    return counts


def run(arguments: Namespace) -> int:
    formats = arguments.format.split(",")
    language = "" if arguments.language == "auto" else arguments.language
    options = {"language": language, "task": arguments.task, "beam_size": arguments.beam_size}
    make_options(formats, options)
    rows = plan(arguments.input.resolve(), arguments.output_dir.resolve())
    if not rows:
        raise ValueError(f"{arguments.input} has no audio or video files.")
    left = [row for row in rows if not is_done(row, formats)]
    counts = report(distribute(left, arguments, formats, options)) if left else Counter[str]()
    summary = f"{counts['done']} transcribed, {len(rows) - len(left)} skipped, {counts['failed']} failed"
    print(summary + (f", {counts['incomplete']} incomplete" if counts["incomplete"] else ""), file=sys.stderr)
    return 1 if counts["failed"] else 3 if counts["incomplete"] else 0


def distribute(
    rows: list[dict[str, str]], arguments: Namespace, formats: list[str], options: dict[str, object]
) -> Iterable[dict[str, Any]]:
    import ray

    download_model(arguments.model)  # Makes a wrong model name fail once here, instead of in every actor.
    model = str(Path(arguments.model).resolve()) if Path(arguments.model).exists() else arguments.model
    ray.init(arguments.address, log_to_driver=False)
    ray.data.DataContext.get_current().enable_progress_bars = False
    nodes = [int(node["Resources"].get("CPU", 0)) for node in ray.nodes() if node["Alive"]]
    cpus = arguments.cpus or min([8, *filter(None, nodes)])
    room = sum(count // cpus for count in nodes)
    if (arguments.actors or 1) > room:
        raise ValueError(f"The cluster has room for {room} actors of {cpus} CPUs. Lower --actors or --cpus.")
    batches = -(-len(rows) // arguments.batch_size)
    results = transcribe(
        ray.data.from_items(rows, override_num_blocks=batches),
        actors=min(arguments.actors or room, batches),
        cpus=cpus,
        batch_size=arguments.batch_size,
        model=model,
        device=arguments.device,
        formats=formats,
        options=options,
        overwrite=arguments.overwrite,
        resume=True,
    )
    yield from results.iter_rows()
    ray.shutdown()  # Shut down now, so that Ray's last messages come before the summary.


def main() -> None:
    arguments = parse_arguments()
    if find_spec("ray") is None:
        sys.exit("fluister-ray: error: Ray is missing. Install it with: pip install 'fluister[ray]'")
    try:
        sys.exit(run(arguments))
    except (ValueError, OSError, RuntimeError) as error:
        sys.exit(f"fluister-ray: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
