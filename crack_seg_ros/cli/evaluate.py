"""`crack-seg evaluate`."""

import argparse
import json
from pathlib import Path
from typing import Any

from crack_seg_ros.cli import options
from crack_seg_ros.dataset.layouts import find_splits
from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_json
from crack_seg_ros.training import evaluation

SPLITS = ("test", "val", "train")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", type=Path, metavar="DATASET")
    parser.add_argument("--split", choices=SPLITS, help="Default: the first of these that exists.")
    parser.add_argument(
        "--output", type=Path, metavar="DIR", help="For scores, plot and worst images."
    )
    parser.add_argument("--worst", type=int, default=8, metavar="N", help="How many to write.")
    parser.add_argument("--robustness", action="store_true", help="Also score spoilt pictures.")
    parser.add_argument("--json", action="store_true", help="Print JSON instead of a table.")
    options.add_settings(parser, SegmenterSettings)


def run(arguments: argparse.Namespace) -> int:
    splits = find_splits(arguments.dataset)
    split = arguments.split or next((name for name in SPLITS if name in splits), "test")
    if split not in splits:
        raise CrackSegError(f"{arguments.dataset} has no {split} split, only {', '.join(splits)}")
    segmenter = Segmenter(options.settings_from(arguments, SegmenterSettings))
    scores, worst = evaluation.evaluate(segmenter, splits[split], arguments.worst)
    best_level = int(scores.curves()["f1"][1:].argmax()) + 1
    figures: dict[str, Any] = {
        "model": segmenter.settings.model,
        "split": split,
        "images": len(splits[split]),
        "threshold": segmenter.credit["threshold"],
        **scores.at(segmenter.level),
        "best_f1": scores.at(best_level)["f1"],
        "best_threshold": round(best_level / 255, 3),
    }
    spoilt = evaluation.robustness(segmenter, splits[split]) if arguments.robustness else {}
    report = figures | ({"f1_2px_under": spoilt} if spoilt else {})
    if folder := arguments.output:
        write_json(folder / "scores.json", report)
        evaluation.write_precision_recall(scores, segmenter.level, folder / "precision_recall.png")
        for rank, sample in enumerate(worst, 1):
            path = folder / "worst" / f"{rank:02d}_{sample.image_path.stem}.png"
            evaluation.write_mistakes(segmenter, sample, path)
    if arguments.json:
        print(json.dumps(report))
    else:
        options.print_table([*figures.items(), *((f"f1_2px, {k}", v) for k, v in spoilt.items())])
    return 0
