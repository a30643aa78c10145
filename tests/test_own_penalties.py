import numpy as np
import pytest

import nmfsep
from nmfsep.notebook import recordings

AUDIO = recordings.mixture("allison", "waves").audio[:24000]


def speech(method, **options):
    return nmfsep.separate(AUDIO, 16000, method, **options).speech


def test_own_penalties_can_rebuild_a_shipped_method():
    def small_gain(D, W, frames):
        return [nmfsep.Closeness(D * W, 0.01 * frames, target=W)]

    shipped = speech("smooth", small_gain=0.01)
    assert np.allclose(speech("smooth", penalties=small_gain), shipped, atol=1e-5)
    assert not np.allclose(speech("smooth"), shipped, atol=1e-3)


def test_an_empty_list_changes_nothing():
    assert np.array_equal(speech("deformed", penalties=lambda D, W, frames: []), speech("deformed"))


@pytest.mark.parametrize(
    "method, penalties, said",
    [
        ("fixed", lambda D, W, frames: [], "no penalties"),
        ("deformed", [], "must be a function"),
        ("deformed", lambda D, W, frames: nmfsep.Sparsity(D), "must return a list"),
        ("deformed", lambda D, W, frames: [nmfsep.Sparsity(nmfsep.Free(W))], "no equation uses"),
    ],
)
def test_misuse_is_refused(method, penalties, said):
    with pytest.raises(nmfsep.InputError, match=said):
        speech(method, penalties=penalties)
