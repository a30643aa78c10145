"""Who is separated with whose envelopes, in each table of Doras (2016). No audio is needed here."""

from collections.abc import Iterator, Sequence
from itertools import chain, product
from typing import Any, NamedTuple

import numpy as np

KEYS = ("variant", "snr", "target", "sentence", "noise", "references")
JOIN = "/"  # between references: no folder's name holds it
OWN, WOMEN, MEN, ANY = PAIRINGS = ("same speaker", "two women", "two men", "any two")
YARDSTICKS = ("unprocessed", "oracle")
SNRS = ("-6", "0", "6")
CONSTRAINTS = ("fixed", "small-gain", "correlation", "cosine", "reciprocity", "deformed", "prior")
AT_0_DB = ("smooth", "decorrelation", "reciprocity-from-one", "frozen-reciprocity")
MOST_REFERENCES = 5

Row = dict[str, Any]


class Cast(NamedTuple):
    """Each speaker's sex ("F", "M" or "") and number of test sentences, and the noises' names."""

    sexes: dict[str, str]
    sentences: dict[str, int]
    noises: Sequence[str]

    def mixtures(self) -> Iterator[tuple[str, int, str]]:
        for target, count in self.sentences.items():
            yield from product([target], range(count), self.noises)

    def others(self, target: str, same_sex: bool) -> list[str]:
        """Speakers of the target's sex, or of another. Each target's list starts elsewhere."""
        sex = self.sexes[target]
        group = [name for name in self.sexes if (self.sexes[name] == sex) == same_sex]
        turn = self.rank(target) % max(len(group), 1)
        return [name for name in group[turn:] + group[:turn] if name != target]

    def rank(self, target: str) -> int:
        """The target's place among the speakers of its sex."""
        return [name for name, sex in self.sexes.items() if sex == self.sexes[target]].index(target)

    def pairings(self, target: str, reference: str) -> list[str]:
        """The rows of a table that this pair counts in."""
        sexes = self.sexes[target] + self.sexes[reference]
        return [OWN] if target == reference else [ANY, *{"FF": [WOMEN], "MM": [MEN]}.get(sexes, [])]


def sample(cast: Cast, variants: Sequence[str], snrs: Sequence[str]) -> Iterator[Row]:
    """Every mixture with its own speaker's envelopes, and with one other speaker's.

    The other's sex alternates from sentence to sentence, and all speakers take equal turns.
    """
    for (target, sentence, noise), snr in product(cast.mixtures(), snrs):
        same_sex = (sentence + cast.rank(target)) % 2 == 0
        others = cast.others(target, same_sex) or cast.others(target, not same_sex)
        other = others[(sentence // 2 * len(cast.noises) + cast.noises.index(noise)) % len(others)]
        for reference, variant in product((target, other), (*YARDSTICKS, *variants)):
            for pairing in cast.pairings(target, reference):
                yield _row(variant, snr, target, sentence, noise, [reference], pairing)


def grid(cast: Cast, variants: Sequence[str]) -> Iterator[Row]:
    """Every mixture at 0 dB with every speaker's envelopes."""
    for mixture, reference, variant in product(cast.mixtures(), cast.sexes, variants):
        for pairing in cast.pairings(mixture[0], reference):
            yield _row(variant, "0", *mixture, [reference], pairing)


def several_references(cast: Cast, variants: Sequence[str]) -> Iterator[Row]:
    """Every sentence at 0 dB in one noise, with sets of references that grow one at a time.

    They are drawn from seven: the target, three women and three men. Sets of the target's own sex
    reach past those three, so that they too can grow to five.
    """
    rng = np.random.default_rng(0)
    for target, sentence, noise in cast.mixtures():
        if cast.noises.index(noise) != (sentence + cast.rank(target)) % len(cast.noises):
            continue
        alike = cast.others(target, same_sex=True)
        six = rng.permutation((alike[:3] + cast.others(target, same_sex=False) + alike[3:])[:6])
        draws = {OWN: [target, *six], ANY: list(six)}
        if pairing := {"F": WOMEN, "M": MEN}.get(cast.sexes[target]):
            draws[pairing] = [*rng.permutation(alike[:3]), *alike[3:]]
        for pairing, drawn in draws.items():
            for count in range(1, min(len(drawn), MOST_REFERENCES) + 1):
                for variant in (*YARDSTICKS, "fixed", *variants) if count == 1 else variants:
                    yield _row(variant, "0", target, sentence, noise, drawn[:count], pairing)


def rows(name: str, cast: Cast) -> Iterator[Row]:
    """An experiment's separations, once for each `pairing` that they count in."""
    parts = {
        "table1": sample(cast, ["fixed"], SNRS),
        "table2": sample(cast, ["fixed", "free"], ["0"]),
        "table3": sample(cast, ["fixed"], SNRS),
        "table4": sample(cast, CONSTRAINTS, ["-6"]),
        "table5": sample(cast, CONSTRAINTS + AT_0_DB, ["0"]),
        "table6": sample(cast, CONSTRAINTS, ["6"]),
        "table7": several_references(cast, ["identity", "reciprocity-identity"]),
        "grid": grid(cast, ["fixed", "reciprocity"]),
    }
    return chain(*parts.values()) if name == "thesis" else parts[name]


def _row(
    variant: str,
    snr: str,
    target: str,
    sentence: int,
    noise: str,
    references: Sequence[str],
    pairing: str,
) -> Row:
    joined = "" if variant in YARDSTICKS else JOIN.join(references)
    keys = (variant, snr, target, str(sentence + 1), noise, joined)
    return {**dict(zip(KEYS, keys, strict=True)), "pairing": pairing, "R": len(references)}
