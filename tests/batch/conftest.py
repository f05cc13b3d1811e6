import json
import uuid

import fsspec
import pytest
from moto.server import ThreadedMotoServer


@pytest.fixture(scope="module")
def s3():
    """A mock S3 server on loopback, which this process and its children use for s3:// URLs."""
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint_url = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    options = {"endpoint_url": endpoint_url, "key": "test", "secret": "test"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(fsspec.config.conf, "s3", options)
        patch.setenv("FSSPEC_S3", json.dumps(options))
        patch.setenv("AWS_ENDPOINT_URL", endpoint_url)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("NO_PROXY", "127.0.0.1")
        patch.setenv("no_proxy", "127.0.0.1")
        yield fsspec.filesystem("s3")
    server.stop()


@pytest.fixture
def bucket_url(s3):
    s3.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}"
