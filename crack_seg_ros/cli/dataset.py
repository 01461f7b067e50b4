"""`crack-seg dataset`."""

import argparse
import logging
import statistics
from collections import Counter
from pathlib import Path

from crack_seg_ros.cli import options
from crack_seg_ros.dataset.check import check_dataset, contact_sheet
from crack_seg_ros.dataset.corrections import import_labels
from crack_seg_ros.dataset.export import WRITERS, export_dataset
from crack_seg_ros.dataset.manifest import CORRECTED, MODEL_LABELLED
from crack_seg_ros.dataset.split import SplitSettings, split_dataset
from crack_seg_ros.dataset.store import open_dataset
from crack_seg_ros.offline.playback import Engine
from crack_seg_ros.offline.record import RecordSettings, record
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.sources import open_feeds

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    verbs = {}
    for name, function in ACTIONS.items():
        verbs[name] = actions.add_parser(name, help=function.__doc__, description=function.__doc__)
        verbs[name].add_argument("dataset", type=Path, metavar="DIR")

    verbs["record"].add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    verbs["record"].add_argument("--all", action="store_true", help="Keep every frame.")
    options.add_image_topic(verbs["record"])
    options.add_settings(verbs["record"], RecordSettings)

    verbs["check"].add_argument("--sheet", type=Path, help="Default: DIR/contact_sheet.jpg.")

    verbs["export"].add_argument("--format", required=True, choices=WRITERS)
    verbs["export"].add_argument("--output", required=True, type=Path, metavar="NEW_DIR")
    verbs["export"].add_argument("--only", choices=(MODEL_LABELLED, CORRECTED))

    verbs["import"].add_argument(
        "labels", type=Path, metavar="LABELS", help="A folder, zip or JSON file."
    )
    verbs["import"].add_argument(
        "--accept-unchanged",
        action="store_true",
        help="A person checked the labels left as predicted.",
    )

    verbs["import"].add_argument(
        "--accept-blank",
        action="store_true",
        help="The images without annotations have no cracks, even if that is most of them.",
    )
    verbs["import"].add_argument(
        "--crack-class",
        action="append",
        default=[],
        metavar="NAME",
        help="A class that is a crack; repeat it for more. Other classes are left out.",
    )

    options.add_settings(verbs["split"], SplitSettings)


def run(arguments: argparse.Namespace) -> int:
    return ACTIONS[arguments.action](arguments)


def _record(arguments: argparse.Namespace) -> int:
    """Add chosen frames of bags, videos or photographs, as the recorder node would."""
    settings = options.settings_from(arguments, RecordSettings)
    inputs, engine = open_feeds(arguments.inputs, arguments.image_topic), Engine(settings)
    with open_dataset(arguments.dataset, settings.quota_mb, settings.min_free_mb) as writer:
        before = writer.count
        options.play_all(
            inputs, lambda r: record(r, writer, engine, settings, keep_all=arguments.all)
        )
    print(f"{writer.count - before} samples added to {arguments.dataset}, which has {writer.count}")
    return options.exit_status(inputs)


def _check(arguments: argparse.Namespace) -> int:
    """Verify every sample, count them, and draw a contact sheet. Exits 0 if all are whole."""
    findings = check_dataset(arguments.dataset)
    rows: list[tuple[str, object]] = [("whole samples", len(findings.whole))]
    if findings.whole:
        for field in ("label_status", "reason", "split"):
            counts = Counter(getattr(entry, field) or "none" for entry in findings.whole)
            rows.append((field.replace("_", " "), _in_words(counts)))
        rows.append(("runs", len({entry.run for entry in findings.whole})))
        rows.append(("with cracks", sum(share > 0 for share in findings.crack_shares)))
        rows.append(("crack share of pixels", f"{statistics.mean(findings.crack_shares):.2%}"))
        sheet = arguments.sheet or arguments.dataset / "contact_sheet.jpg"
        try:
            write_image(sheet, contact_sheet(arguments.dataset, findings.whole))
            rows.append(("contact sheet", sheet))
        except OSError as error:
            logger.warning("no contact sheet (%s); choose a place with --sheet", error)
    options.print_table([*rows, ("problems", len(findings.problems))])
    for problem in findings.problems:
        logger.error("%s", problem)
    return int(bool(findings.problems))


def _export(arguments: argparse.Namespace) -> int:
    """Write the images with their labels, for a label tool or another trainer."""
    entries = export_dataset(arguments.dataset, arguments.format, arguments.output, arguments.only)
    print(f"{_in_words(Counter(entry.label_status for entry in entries))} in {arguments.output}")
    return 0


def _import(arguments: argparse.Namespace) -> int:
    """Take corrected labels from CVAT, Label Studio, labelme or a folder of masks."""
    outcome = import_labels(
        arguments.dataset,
        arguments.labels,
        accept_unchanged=arguments.accept_unchanged,
        accept_blank=arguments.accept_blank,
        crack_classes=arguments.crack_class,
    )
    print(f"{outcome.corrected} labels corrected")
    if outcome.unchanged:
        print(
            f"{outcome.unchanged} equal the model's prediction and were left as they are; "
            "if a person checked them, add --accept-unchanged"
        )
    if outcome.unmatched:
        print(f"{len(outcome.unmatched)} fit no sample: {', '.join(outcome.unmatched[:5])}")
    return 0


def _split(arguments: argparse.Namespace) -> int:
    """Divide the new samples into train, val and test, by run or by place."""
    settings = options.settings_from(arguments, SplitSettings)
    counts, kept = split_dataset(arguments.dataset, settings)
    print(_in_words(counts))
    if kept:
        print(f"{kept} samples kept their split; --afresh deals them again")
    return 0


def _in_words(counts: Counter[str]) -> str:
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


ACTIONS = {
    "record": _record,
    "check": _check,
    "export": _export,
    "import": _import,
    "split": _split,
}
