import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from PIL import Image

import skinmask as sm
from tests.helpers import EXAMPLE

settings.register_profile(
    "quick", max_examples=30, deadline=None, derandomize=True, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
settings.load_profile("quick")


@pytest.fixture(scope="session")
def astronaut():
    image = sm.read_image(EXAMPLE)
    image.flags.writeable = False
    return image


@pytest.fixture(scope="session")
def face(astronaut):
    """A small image whose side lengths are not multiples of the SIMD lane count."""
    return np.asarray(Image.fromarray(astronaut[20:260, 110:350]).resize((61, 53)))


@pytest.fixture(autouse=True)
def _use_empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    sm.set_threads(None)


@pytest.fixture(autouse=True)
def _disable_compilation_message(monkeypatch):
    """Make the messages of `run_cli` independent of the state of the kernel cache."""
    monkeypatch.setattr("skinmask.jit.decorators.register_compile_callback", lambda _: None)
