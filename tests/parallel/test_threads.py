import pytest

import skinmask as sm
from skinmask.parallel.threads import get_thread_count, override_threads


def test_call_overrides_process_setting_which_overrides_environment(monkeypatch):
    monkeypatch.setenv("SKINMASK_THREADS", "3")
    assert get_thread_count() == 3
    sm.set_threads(5)
    with override_threads(7):
        assert get_thread_count() == 7
    assert get_thread_count() == 5


def test_invalid_environment_variable_is_named(monkeypatch):
    monkeypatch.setenv("SKINMASK_THREADS", "many")
    with pytest.raises(sm.OptionError, match="SKINMASK_THREADS must be an integer"):
        get_thread_count()
