"""Separate a recording of any length, rate and number of channels."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nmfsep.errors import InputError
from nmfsep.models.deformation import OwnPenalties
from nmfsep.models.dictionaries import learn_dictionary
from nmfsep.models.settings import DeformationSettings, MaskSettings, Settings
from nmfsep.models.voice import Voice, default_voice
from nmfsep.showing import Shown
from nmfsep.signals.samples import as_audio
from nmfsep.tasks.blocks import Block, Separator
from nmfsep.tasks.masking import Masker
from nmfsep.tasks.methods import choose, default_method

VoiceOrPath = Voice | str | Path


@dataclass(frozen=True, eq=False, repr=False)
class Separation(Shown):
    """What `separate` found. `speech` and `noise` are shaped like the audio and add up to it.

    At the end of a notebook's cell, it shows players and spectrograms.
    """

    speech: np.ndarray
    noise: np.ndarray
    rate: int
    settings: MaskSettings
    _first: Block
    _separator: Separator | None = None  # if there are more blocks

    def __repr__(self) -> str:
        return f"<Separation: speech and noise of shape {self.speech.shape}, at {self.rate} Hz>"

    @property
    def factors(self) -> dict[str, np.ndarray]:
        """The fitted matrices by name, for the first block: all of a recording up to 20 s.

        Each H has one column per frame, and each W or D one row per bin. Silence has none.
        """
        return self._first.factors

    @property
    def costs(self) -> np.ndarray:
        """The first block's cost at the start, then after each iteration or layer."""
        return self._first.costs

    @cached_property
    def blocks(self) -> list[Block]:
        """Every block's fit. They outweigh the sound, so they are fitted again when asked for."""
        if self._separator is None:
            return [self._first]
        return [block for *_, block in self._separator.run(np.atleast_2d(self.speech + self.noise))]


def separate(
    audio: ArrayLike,
    rate: int,
    method: str | None = None,
    *,
    voice: VoiceOrPath | list[Any] | None = None,
    noise_sample: ArrayLike | None = None,
    penalties: OwnPenalties | None = None,
    preset: str = "fast",
    seed: int = 0,
    **settings: Any,
) -> Separation:
    """Split a recording into speech and noise.

    Parameters
    ----------
    audio : (samples,) or (channels, samples)
        Floats or integer PCM; the result is floats. All channels get the same mask.
    rate
        Samples per second.
    method
        ``"deep"``, the trained source/filter model; the hand-made one, with envelopes that are
        ``"deformed"`` to suit the recording, ``"fixed"`` as learnt, or ``"free"``; or plain NMF,
        ``"semi-supervised"`` or ``"supervised"``. The manual lists more deformations, such as
        ``"prior"``. The default is ``"deep"``, or ``"deformed"`` if you give `penalties`, another
        `preset` or a setting that ``"deep"`` does not have.
    voice
        From `nmfsep.learn`, or the path of a saved one. By default, an average voice.
        The identity methods take a list of them.
    noise_sample
        The noise alone, at the same rate. Only the supervised method takes it, and needs it.
    penalties
        Your own constraints, for a method that deforms the envelopes to ``D * W``: a function such
        as ``lambda D, W, frames: [Closeness(D, 0.01 * frames, target=1)]``. It is called for each
        block and voice. W is (bands, phones); so is D, or (bands, 1) unless `per_phone`.
    preset
        The model's sizes: ``"fast"``, or ``"thesis"`` for those of Doras (2016).
    seed
        Starts the noise bases. ``"deep"`` draws nothing at random.
    **settings
        Changes to the method's settings, such as ``mask_floor=0.1``. The manual lists them.
    """
    audio = as_audio(audio, rate)
    method = default_method(preset, settings, penalties) if method is None else method
    separator = prepare(rate, method, voice, noise_sample, penalties, preset, seed, settings)
    channels = np.atleast_2d(audio)
    speech = np.empty_like(channels)
    for span, cleaned, block in separator.run(channels):
        speech[:, span] = cleaned
        if block.start == 0:
            first = block
    speech, more = speech.reshape(audio.shape), None if block is first else separator
    return Separation(speech, audio - speech, rate, separator.masker.settings, first, more)


def prepare(
    rate: int,
    method: str,
    voice: VoiceOrPath | list[Any] | None,
    noise_sample: ArrayLike | None,
    penalties: OwnPenalties | None,
    preset: str,
    seed: int,
    settings: dict[str, Any],
) -> Separator:
    """Check the options of `separate`, and do what all of a recording's blocks share."""
    voices = _voices(voice)
    model, chosen = choose(method, preset, settings, len(voices))
    if (method == "supervised") != (noise_sample is not None):
        raise InputError("the supervised method needs a noise sample, and no other takes one")
    if penalties is not None:
        if not isinstance(chosen, DeformationSettings):
            raise InputError(f"{method} takes no penalties of your own")
        if not callable(penalties):
            raise InputError("penalties must be a function of D, W and frames that returns a list")
        model = partial(model, own=penalties)
    masker = Masker(rate, chosen)
    model = partial(model, bands=masker.bands, voices=voices, settings=chosen)
    if noise_sample is not None and isinstance(chosen, Settings):
        noise_sample = as_audio(noise_sample, rate, name="the noise sample")
        if not noise_sample.any():
            raise InputError("the noise sample is silent")
        _, noise_X, _ = masker.analyse(np.atleast_2d(noise_sample))
        model = partial(model, known=learn_dictionary(noise_X, chosen.noise_bases, seed))
    return Separator(rate, masker, model, seed)


def _voices(given: VoiceOrPath | list[Any] | None) -> list[Voice]:
    if given is None:
        return [default_voice()]
    listed = given if isinstance(given, list | tuple) else [given]
    return [voice if isinstance(voice, Voice) else Voice.load(voice) for voice in listed]
