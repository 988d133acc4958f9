package mpi;

import io.weft.mpi.coll.Algorithms;
import io.weft.mpi.engine.Engine;

/** What a process has from {@link MPI#Init} to {@link MPI#Finalize}. */
final class Session {
  final Engine engine;
  final Algorithms algorithms;
  final int level;
  final Thread mainThread = Thread.currentThread();
  final SendSpace sendSpace;
  final ObjectFilter objectFilter;

  Session(Engine engine, Algorithms algorithms, int level) {
    this.algorithms = algorithms;
    this.engine = engine;
    this.level = level;
    sendSpace = new SendSpace(engine);
    objectFilter =
        new ObjectFilter(
            engine.job().environment().get(ObjectFilter.VARIABLE), Caller.find().program());
  }
}
