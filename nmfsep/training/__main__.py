"""Train deep NMF, or the plain mask network. Run the same command again to resume."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from nmfsep.errors import InputError, needs_extra
from nmfsep.files.atomic import check_destination, replacing
from nmfsep.training.material import training_material
from nmfsep.training.starts import deep_start, plain_start

ROUNDS = 250


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m nmfsep.training", description=__doc__)
    parser.add_argument("network", choices=["deep", "plain"])
    parser.add_argument("out", type=Path, help="the weights' file, such as weights.npz")
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    parser.add_argument("--seed", type=int, default=0)
    try:
        with threadpool_limits(1):
            _run(**vars(parser.parse_args(arguments)))
    except InputError as error:
        parser.exit(1, f"{error}\n")


def _run(network: str, out: Path, corpus: Path, rounds: int, seed: int) -> None:
    with needs_extra("train"):
        from nmfsep.training.descent import train
        from nmfsep.training.losses import deep_loss, plain_loss

    if rounds < 1 or seed < 0:
        raise InputError("the rounds must be at least 1, and the seed at least 0")
    check_destination(out)
    start, loss = (deep_start, deep_loss) if network == "deep" else (plain_start, plain_loss)
    # Named after the run, so that no other run resumes from it.
    checkpoint = out.with_name(f"{out.stem}.{network}-{rounds}-{seed}.checkpoint.npz")
    weights, material = start(np.random.default_rng(seed)), training_material(corpus)
    with tqdm(total=rounds, unit="round") as bar:
        for progress in train(weights, loss, material, rounds, seed=seed, checkpoint=checkpoint):
            bar.update(np.isfinite(progress.losses).sum() - bar.n)
    with replacing(out) as temporary, temporary.open("wb") as file:
        halves = {name: value.astype(np.float16) for name, value in progress.weights.items()}
        np.savez_compressed(file, losses=progress.losses, **halves)


if __name__ == "__main__":
    main()
