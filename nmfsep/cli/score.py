"""Score an estimate of the speech against the clean speech."""

import argparse
import json
from pathlib import Path

from nmfsep.errors import InputError
from nmfsep.files.audio import read_audio
from nmfsep.tasks.scoring import score

LINES = {
    "sdr": "SDR             {:6.2f} dB",
    "sir": "SIR             {:6.2f} dB",
    "sar": "SAR             {:6.2f} dB",
    "si_sdr": "SI-SDR          {:6.2f} dB",
    "pesq": "PESQ            {:6.2f}",
    "pesq_wb": "PESQ, wide-band {:6.2f}",
}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("reference", type=Path, metavar="REFERENCE", help="the clean speech")
    add("estimate", type=Path, metavar="ESTIMATE", help="the speech to score")
    add("--noise", type=Path, metavar="FILE", help="the noise that was added, for SIR and SAR")
    add("--json", action="store_true", help="print the scores as JSON")


def run(options: argparse.Namespace) -> int:
    reference, rate = read_audio(options.reference)
    others = {}
    for name in ("estimate", "noise"):
        if path := getattr(options, name):
            others[name], its_rate = read_audio(path)
            if its_rate != rate:
                raise InputError(f"{path} is at {its_rate} Hz, but the reference is at {rate} Hz")
    scores = score(reference, rate=rate, **others)
    lines = [line.format(scores[key]) for key, line in LINES.items() if scores.get(key) is not None]
    print(json.dumps(scores) if options.json else "\n".join(lines))
    return 0
