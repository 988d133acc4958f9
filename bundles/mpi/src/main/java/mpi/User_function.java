package mpi;

/** The mpiJava 1.2 form of {@link UserFunction}. */
public abstract class User_function {
  /** For subclasses. */
  public User_function() {}

  /** Sets each of {@code count} items of {@code inoutvec} to {@code in op inout}. */
  public abstract void Call(
      Object invec, int inoffset, Object inoutvec, int inoutoffset, int count, Datatype datatype);
}
