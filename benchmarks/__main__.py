"""Run all benchmark sections, or those named. The variable DATA is the data set directory."""

import argparse

from benchmarks import accuracy, features, interfaces, limits, option_matrix, quality, speed, viewer

SECTIONS = {
    "skin": speed.benchmark_skin,
    "clustering": speed.benchmark_clustering,
    "features": features.benchmark_features,
    "kmeans_error": quality.benchmark_kmeans_error,
    "superpixels": quality.benchmark_superpixels,
    "mean_shift_agreement": quality.benchmark_mean_shift_agreement,
    "ccd_resolution": quality.benchmark_ccd_resolution,
    "thread_scaling": speed.benchmark_thread_scaling,
    "size_scaling": speed.benchmark_size_scaling,
    "edge_cases": speed.benchmark_edge_cases,
    "option_limits": limits.benchmark_option_limits,
    "size_limits": limits.benchmark_size_limits,
    "accuracy": accuracy.benchmark_accuracy,
    "face_counts": accuracy.benchmark_face_counts,
    "edges": accuracy.benchmark_edge_error,
    "command": interfaces.benchmark_command,
    "directories": interfaces.benchmark_directories,
    "video": interfaces.benchmark_video,
    "temporal_stability": interfaces.benchmark_temporal_stability,
    "video_memory": interfaces.benchmark_video_memory,
    "viewer": viewer.benchmark_viewer,
    "option_matrix": option_matrix.benchmark_option_matrix,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(SECTIONS))
    names = parser.parse_args().sections
    if unknown_names := set(names) - SECTIONS.keys():
        parser.error(f"unknown sections: {', '.join(sorted(unknown_names))}")
    for name in names or SECTIONS:
        SECTIONS[name]()
