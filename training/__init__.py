"""Training, fine-tuning and exporting the skin network: `python -m training --help`."""
