package mpi;

/** An object that a program gives back when it has finished with it. */
public interface Freeable {
  /** Makes this a null handle. Work that is under way goes on. */
  void free();
}
