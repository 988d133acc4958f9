package mpi;

import io.weft.mpi.coll.AlgorithmRegistry;
import io.weft.mpi.engine.MpiEngine;
import io.weft.mpi.port.NameService;
import io.weft.mpi.port.Ports;

/** The state of a process from {@link MPI#Init} to {@link MPI#Finalize}. */
final class MpiSession {
  final MpiEngine engine;
  final AlgorithmRegistry algorithms;
  final int level;
  final Thread mainThread = Thread.currentThread();

  /** The class that started MPI. */
  final Class<?> program;

  final SendBuffer sendBuffer;
  final ObjectFilter objectFilter;
  final Ports ports;
  final NameService names;

  MpiSession(MpiEngine engine, AlgorithmRegistry algorithms, int level, Class<?> program) {
    this.program = program;
    this.algorithms = algorithms;
    this.engine = engine;
    this.level = level;
    sendBuffer = new SendBuffer(engine.progress());
    ports = new Ports(engine);
    names = new NameService(engine);
    objectFilter = new ObjectFilter(engine.job().environment().get(ObjectFilter.VARIABLE), program);
  }
}
