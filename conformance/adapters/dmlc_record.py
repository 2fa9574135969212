"""Records again every vector that came from dmlc-core, and shows each that now differs.

Usage: dmlc_record.py DRIVER
"""

import sys

from mxref_conformance.compare import first_difference
from mxref_conformance.driver import Driver
from mxref_conformance.judge import staged
from mxref_conformance.text import brief
from mxref_conformance.vectors import expand, load_vectors

SOURCE = "recorded from dmlc-core"


def main() -> None:
    wanted = [vector for vector in load_vectors() if vector.source.startswith(SOURCE)]
    differing = 0
    with Driver(sys.argv[1:]) as driver:
        claims = driver.start()
        within_reach = [vector for vector in wanted if claims.features.issuperset(vector.needs)]
        for vector in within_reach:
            with staged(vector) as request:
                reply = driver.ask(request)
            if difference := first_difference(expand(vector.expect), reply, "reply"):
                differing += 1
                print(f"{vector.id}: {difference}\n  recorded now: {brief(reply)}")
        driver.finish()
    print(
        f"{len(within_reach)} vectors recorded again, of which {differing} differ; "
        f"{len(wanted) - len(within_reach)} more come from a build with another C++ library"
    )
    sys.exit(1 if differing or not within_reach else 0)


if __name__ == "__main__":
    main()
