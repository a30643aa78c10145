import base64
import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
import soundfile
from bs4 import BeautifulSoup
from PIL import Image

from nmfsep.errors import InputError
from nmfsep.notebook import caption, draw_factorization, draw_spectrogram, listen
from nmfsep.notebook.site import extract_media

TONE = np.sin(2 * np.pi * 440 * np.arange(16000) / 16000)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def parse(shown):
    return BeautifulSoup(shown.source, "html.parser")


def embedded(tag):
    return io.BytesIO(base64.b64decode(tag["src"].partition(",")[2]))


def sounds(players):
    return [soundfile.read(embedded(tag)) for tag in parse(players).select("audio")]


@pytest.mark.parametrize("scale", [1e-6, 1, 32767])
def test_players_share_a_gain_and_do_not_clip(scale):
    square = scale * np.sign(TONE)
    (loud, _), (quiet, _) = sounds(listen({"loud": square, "quiet": square / 10}))
    assert 0.5 < np.abs(loud).max() < 1
    assert loud.std() / quiet.std() == pytest.approx(10, rel=0.02)


def test_a_peak_shares_the_gain_between_rows_but_cannot_cause_clipping():
    own, shared, low = (sounds(listen({"a": TONE}, peak=peak))[0][0].std() for peak in (0, 4, 0.1))
    assert own / shared == pytest.approx(4, rel=0.02)
    assert low == own


@pytest.mark.parametrize("rate", [8000, 44100, 20000, 96000])
def test_any_rate_keeps_its_duration_and_channels(rate):
    ((audio, stored_rate),) = sounds(listen({"stereo": [TONE, TONE / 2]}, rate))
    assert audio.shape[1] == 2
    assert len(audio) / stored_rate == pytest.approx(len(TONE) / rate, rel=0.01)


def test_silence_stays_silent_and_labels_are_escaped():
    players = listen({'<b>"quiet"': np.zeros(800)})
    assert not sounds(players)[0][0].any()
    assert parse(players).text == parse(players).audio["aria-label"] == '<b>"quiet"'


def test_a_caption_closes_its_figure_and_describes_it():
    plt.plot([0, 1])
    figure = parse(caption("<b> if $x < 1$", alt='A "line"'))
    assert not plt.get_fignums()
    assert figure.img["alt"] == 'A "line"'
    assert figure.figcaption.text == r"<b> if \(x < 1\)"
    assert Image.open(embedded(figure.img)).format == "WEBP"


@pytest.mark.parametrize(("power", "level"), [(False, -40), (True, -20)])
def test_a_spectrogram_is_in_decibels_seconds_and_kilohertz(power, level):
    V = np.ones((5, 100))
    V[0] = 0
    image = draw_spectrogram(V, rate=8000, hop=80, power=power, reference=100)
    np.testing.assert_allclose(image.get_array()[:, 0], [-70, level, level, level, level])
    assert image.get_extent() == pytest.approx([-0.005, 0.995, -0.5, 4.5])


@pytest.mark.parametrize("rank", [1, 3, 20])
def test_the_factors_line_up_with_their_product(rank):
    W, H = np.ones((9, rank)), np.ones((rank, 30))
    H[0] = 0
    axes = draw_factorization(W, H, max_khz=4)
    plt.gcf().canvas.draw()
    left, top, middle = (axes[name].get_position() for name in "WHV")
    assert left.x1 < middle.x0 and top.y0 > middle.y1
    assert (top.x0, top.x1, left.y0, left.y1) == pytest.approx(
        (middle.x0, middle.x1, middle.y0, middle.y1)
    )
    assert axes["W"].get_ylim() == axes["V"].get_ylim() == (0, 4)


def test_media_move_to_one_file_per_content(tmp_path):
    page = tmp_path / "book" / "page.html"
    page.parent.mkdir()
    plt.plot([0, 1])
    page.write_text(caption("A line.", alt="A line.").source + listen({"a": TONE}).source * 2)
    extract_media(page, tmp_path / "media")
    tags = BeautifulSoup(page.read_text(), "html.parser").select("[src]")
    picture, sound, same_sound = (page.parent / tag["src"] for tag in tags)
    assert sound == same_sound
    assert (Image.open(picture).format, soundfile.info(sound).format) == ("WEBP", "MP3")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: listen({}), "nothing"),
        (lambda: listen({"a": []}), "shape"),
        (lambda: listen({"a": np.ones((100, 2))}), "shape"),
        (lambda: listen({"a": [0, np.nan]}), "NaN"),
        (lambda: listen({"a": TONE}, 0), "rate"),
        (lambda: caption("text", alt="alt"), "no figure"),
        (lambda: (plt.figure(), caption("text", alt=" ")), "alt text"),
        (lambda: draw_spectrogram(TONE), "matrix"),
        (lambda: draw_spectrogram([[1j]]), "real"),
        (lambda: draw_spectrogram([[1]], color="pink"), "one of"),
        (lambda: draw_factorization(np.ones((4, 2)), np.ones((3, 5))), "2 columns"),
        (lambda: draw_factorization([[1]], [[1]], [[1, 1]]), "V has shape"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(InputError, match=cause):
        mistake()
