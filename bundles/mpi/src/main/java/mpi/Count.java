package mpi;

import org.jspecify.annotations.Nullable;

/** A number of elements that may not fit in an int. */
@SuppressWarnings("ComparableType") // Open MPI's signature.
public final class Count implements Comparable<Object> {
  private long count;

  public Count(long count) {
    this.count = count;
  }

  public long getCount() {
    return count;
  }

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
