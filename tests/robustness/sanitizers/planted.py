"""Has the host module itself commit a fault, by moving a launch's input. Usage: planted.py FAULT"""

import sys

import numpy as np

import array_select as sel
from array_select._engine.builder import Builder

BYTES_MOVED = {"none": 0, "overrun": 8, "misalignment": 1}


def main():
    launch, moved = Builder.launch, BYTES_MOVED[sys.argv[1]]

    def launch_moved(builder, request, placement):
        x = request.x._replace(offset=request.x.offset + moved)
        return launch(builder, request.replaced(x=x), placement)

    Builder.launch = launch_moved
    # It has one element to spare, and is strided, since vector loads may be misaligned.
    sel.argmax(np.zeros(2000, np.float32)[::2])


if __name__ == "__main__":
    main()
