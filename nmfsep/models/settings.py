"""The sizes and weights of the separation models. Each is a keyword of `nmfsep.separate`."""

from dataclasses import dataclass, fields
from math import inf
from numbers import Integral, Real

from nmfsep.errors import InputError
from nmfsep.signals.spectrogram import HOP, RATE, WINDOW

POSITIVE = (
    "hop",
    "knee",
    "toll_offset",
    "noise_bases",
    "headroom",
    "noise_boost",
    "mask_exponent",
    "comb_step",
    "hisses",
)
LEAST = {"hop": 8, "knee": 1, "comb_step": 0.01}
MOST = {
    "window": 16_384,
    "iterations": 100_000,
    "noise_bases": 1000,
    "hisses": 1000,
    "mask_floor": 1,
    "beta": 2,
    "adaptation": 10,
    "random_start": 5,
    "voice_trust": 2,
    **dict.fromkeys(("knee", "headroom", "clean_depth", "mask_exponent"), inf),
    **dict.fromkeys(("noise_span", "phone_span", "gain_span"), inf),
}
LARGEST = 1e12  # for any other setting: the fit is in float32
MOST_OVERLAP = 64  # hops in a window: the spectrogram's size grows with it


@dataclass(frozen=True)
class MaskSettings:
    """What every method has: the spectrogram that it sees, and the mask that it gives."""

    window: int = WINDOW  # samples at 16 kHz; other rates keep the same duration
    hop: int = HOP
    knee: float = 2000  # Hz: bins at f are pooled in bands of (f / knee)**2; inf pools none
    noise_boost: float = 8  # the mask takes the noise to be this many times stronger
    mask_exponent: float = 0.6
    mask_floor: float = 0
    clean_depth: float = 18  # dB: deeper dips between words mean that there is little noise

    def __post_init__(self) -> None:
        for item in fields(self):
            value, positive = getattr(self, item.name), item.name in POSITIVE
            kind, noun = (Integral, "whole number") if item.type is int else (Real, "number")
            in_range = isinstance(value, kind) and (value > 0 if positive else value >= 0)  # type: ignore[operator]
            if item.type is bool and value not in (True, False):
                raise InputError(f"{item.name} must be true or false, not {value!r}")
            if item.type in (int, float) and not in_range:
                bound = "above 0" if positive else "from 0 up"
                raise InputError(f"{item.name} must be a {noun} {bound}, not {value!r}")
            if item.type in (int, float) and value < (least := LEAST.get(item.name, 0)):
                raise InputError(f"{item.name} must be at least {least:g}, not {value}")
            if item.type in (int, float) and value > (most := MOST.get(item.name, LARGEST)):
                raise InputError(f"{item.name} must be at most {most:g}, not {value}")
        if self.window < (least := max(3 * self.hop, 128)):
            raise InputError(f"window must be at least {least}, with hops of {self.hop} samples")
        if self.window > (most := MOST_OVERLAP * self.hop):
            raise InputError(f"window must be at most {most}, with hops of {self.hop} samples")

    def frames(self, seconds: float) -> float:
        """A duration, in frames."""
        return seconds * RATE / self.hop


@dataclass(frozen=True)
class Settings(MaskSettings):
    """What the models that are fitted by iteration share."""

    beta: float = 0
    iterations: int = 3
    update: str = "fast"
    noise_bases: int = 8
    noise_span: float = 0.6  # seconds between the knots of the noise's activations
    headroom: float = float("inf")  # a band this many times too loud for speech starts as noise
    toll: float = 0.6  # the price of explaining something as speech
    toll_offset: float = 3  # in noise floors: the level above which that price falls
    adaptation: float = 0.35  # how fast the toll falls as the recording gets cleaner


@dataclass(frozen=True)
class SourceFilterSettings(Settings):
    comb_step: float = 0.3  # semitones
    hisses: int = 1  # noise excitations
    pitch_sparsity: float = 0.01
    phone_sparsity: float = 0.0
    phone_span: float = 0.03  # seconds between the knots of the envelopes' activations
    coherence: float = 0.0


@dataclass(frozen=True)
class DeformationSettings(SourceFilterSettings):
    """The form of D, and the weight of each constraint on it for one frame of the recording."""

    per_phone: bool = True  # or one gain curve for all phones
    gain_span: float = 0  # bands between the knots of D
    random_start: float = 0  # the spread of log D at the start
    smoothness: float = 0
    ratio_smoothness: float = 0
    small_gain: float = 0
    correlation: float = 0
    cosine: float = 0
    decorrelation: float = 0
    reciprocity: float = 0
    free_return: bool = True  # or reciprocity's second deformation stays at 1
    identity: float = 0


PRESETS: dict[str, dict[str, float]] = {
    "fast": {},
    # The sizes in Doras (2016): 1025 bins, 256 combs, 100 noise excitations, 25 noise bases.
    "thesis": {
        "window": 2048,
        "hop": 512,
        "knee": float("inf"),
        "comb_step": 0.1,
        "hisses": 100,
        "noise_bases": 25,
    },
}
