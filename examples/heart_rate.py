"""Print the heart rate of each face in a video: python heart_rate.py clip.mp4

The pulse signal is POS, from Wang, den Brinker, Stuijk and de Haan, "Algorithmic principles of
remote PPG" (2017). This is not a medical device.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

import skinmask as sm

SAMPLE_RATE = 30  # In Hz. Frame rates vary, so the colors are resampled.
POS_SECONDS, WINDOW_SECONDS, STEP_SECONDS = 1.6, 10, 5
MIN_BPM, MAX_BPM = 42, 200
PEAK_RADIUS_BPM = 9
MAX_GAP_SECONDS = 0.5  # A window in which the face is missing for longer gets no rate.
MIN_SNR_DB = 2.0


def compute_pos_signal(colors: np.ndarray) -> np.ndarray:
    """Return the pulse signal of (N, 3) mean skin colors, by overlap-adding short projections."""
    length, signal = round(POS_SECONDS * SAMPLE_RATE), np.zeros(len(colors))
    for start in range(len(colors) - length + 1):
        segment = colors[start : start + length]
        red, green, blue = (segment / (segment.mean(axis=0) + 1e-9)).T
        first, second = green - blue, green + blue - 2 * red
        pulse = first + second * first.std() / (second.std() + 1e-12)
        signal[start : start + length] += pulse - pulse.mean()
    return signal


def estimate_rate(signal: np.ndarray) -> tuple[float, float]:
    """Return the strongest rate, and the power at it and its harmonic over the rest, in dB."""
    power = np.abs(np.fft.rfft(signal * np.hanning(len(signal)), 8192)) ** 2
    rates = 60 * np.fft.rfftfreq(8192, 1 / SAMPLE_RATE)
    is_plausible = (rates >= MIN_BPM) & (rates <= MAX_BPM)
    rates, power = rates[is_plausible], power[is_plausible] + 1e-20
    rate = rates[power.argmax()]
    is_pulse = np.minimum(np.abs(rates - rate), np.abs(rates - 2 * rate)) <= PEAK_RADIUS_BPM
    return rate, 10 * np.log10(power[is_pulse].sum() / power[~is_pulse].sum())


def analyze_track(samples: np.ndarray) -> Iterator[tuple[float, float | None, float]]:
    """Yield (start time, rate or None, SNR) for each window of (time, R, G, B) rows."""
    times = samples[:, 0]
    for start in np.arange(times[0], times[-1] - WINDOW_SECONDS + 0.1, STEP_SECONDS):
        grid = start + np.arange(WINDOW_SECONDS * SAMPLE_RATE) / SAMPLE_RATE
        colors = np.column_stack([np.interp(grid, times, column) for column in samples.T[1:]])
        rate, snr = estimate_rate(compute_pos_signal(colors))
        visible = np.r_[grid[0], times[(times > grid[0]) & (times < grid[-1])], grid[-1]]
        is_reliable = snr >= MIN_SNR_DB and np.diff(visible).max() <= MAX_GAP_SECONDS
        yield start, rate if is_reliable else None, snr


def print_heart_rates(path: str) -> None:
    tracks = defaultdict(list)
    for frame in sm.segment_video(path):
        for face in frame.faces:
            tracks[face.track_id].append((frame.time, *face.mean_color))
    if not tracks:
        print("no face found")
    for track_id, samples in tracks.items():
        windows = list(analyze_track(np.array(samples)))
        if not windows:
            print(f"face {track_id}: no rate, visible for under {WINDOW_SECONDS} s")
        for start, rate, snr in windows:
            result = "no rate" if rate is None else f"{rate:.1f} bpm"
            span = f"{start:.0f} to {start + WINDOW_SECONDS:.0f} s"
            print(f"face {track_id}, {span}: {result} (SNR {snr:.1f} dB)")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: heart_rate.py VIDEO")
    print_heart_rates(sys.argv[1])
