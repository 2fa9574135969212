"""A driver for the RecordIO reader and writer in Amazon SageMaker's Python SDK.

They lie in one module that needs only NumPy. It is run from its file, since importing the package
around it would load the clients for AWS, which have no part in this.
"""

import io
import runpy
import struct
from importlib.metadata import distribution

from serving import Peer

from mxref_conformance.model.wire import Json

PACKAGE = distribution("sagemaker-core")
SDK = runpy.run_path(str(PACKAGE.locate_file("sagemaker/core/serializers/utils.py")))


def read(args: Json, result: Json) -> None:
    result["records"] = []
    for record in SDK["read_recordio"](io.BytesIO(bytes.fromhex(args["bytes"]))):
        result["records"].append(record.hex())


def write(args: Json, result: Json) -> None:
    file = io.BytesIO()
    for record in args["records"]:
        SDK["_write_recordio"](file, bytes.fromhex(record))
    result["bytes"] = file.getvalue().hex()


Peer(
    name="SageMaker",
    version=PACKAGE.version,
    ops={"recordio.read": read, "recordio.write": write},
    features=[],
    lacks=("dmlc-join",),
    refusals=(AssertionError, struct.error),
).serve()
