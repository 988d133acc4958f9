package mpi;

import org.jspecify.annotations.Nullable;

/** A number of elements that may not fit in an int. */
@SuppressWarnings("ComparableType") // Open MPI's signature.
public final class Count implements Comparable<Object> {
  private long count;

  /** Holds that number. */
  public Count(long count) {
    this.count = count;
  }

  /** Returns the number. */
  public long getCount() {
    return count;
  }

  /** Changes the number. */
  public void setCount(long count) {
    this.count = count;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Count that && that.count == count;
  }

  @Override
  public int hashCode() {
    return Long.hashCode(count);
  }

  @Override
  public int compareTo(Object other) {
    return other instanceof Count that ? Long.compare(count, that.count) : -1;
  }
}
