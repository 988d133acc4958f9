import sys
from array import array

import mpi4py

# Open MPI 4 has no windows over TCP for many threads.
mpi4py.rc.thread_level = "funneled"
from mpi4py import MPI

world = MPI.COMM_WORLD
assert world.allgather(world.rank) == list(range(world.size))

# One-sided communication needs a component that works over TCP.
cell = array("i", [-1])
window = MPI.Win.Create(cell, comm=world)
window.Fence()
own = array("i", [world.rank])
window.Put(own, (world.rank + 1) % world.size)
window.Fence()
window.Free()
assert cell[0] == (world.rank - 1) % world.size

sys.stdout.write(f"python {world.rank} {MPI.Get_processor_name()}\n")
