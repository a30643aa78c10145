"""Read and write recordings, as (samples,) or (channels, samples) floats with full scale at 1."""

from nmfsep.files.reading import read_audio
from nmfsep.files.writing import check_writable, write_audio

__all__ = ["check_writable", "read_audio", "write_audio"]
