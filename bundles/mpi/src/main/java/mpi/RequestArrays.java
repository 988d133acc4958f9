package mpi;

import io.weft.mpi.data.ErrorClass;
import io.weft.mpi.data.Fault;
import io.weft.mpi.progress.ProgressTask;
import java.util.Arrays;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Completes requests of an array, in which null stands for one that is not active. */
final class RequestArrays {
  private RequestArrays() {}

  static @Nullable Status any(Binding binding, Request[] requests, boolean waiting) {
    int[] ready = ready(binding, requests, waiting);
    if (ready == null || ready.length == 0) {
      return ready == null ? new Status() : null;
    }
    Status status = requests[ready[0]].await(binding);
    status.index = ready[0];
    return status;
  }

  static Status @Nullable [] some(Binding binding, Request[] requests, boolean waiting) {
    int[] ready = ready(binding, requests, waiting);
    return ready == null ? null : concludeWithStatuses(binding, requests, ready);
  }

  static Status @Nullable [] all(Binding binding, Request[] requests, boolean waiting) {
    binding.checkArray(requests, "requests");
    return run(binding, new AllComplete(requests), waiting)
        ? concludeWithStatuses(binding, requests, null)
        : null;
  }

  static void awaitAll(Binding binding, Request[] requests) {
    binding.checkArray(requests, "requests");
    run(binding, new AllComplete(requests), true);
    conclude(binding, requests, null, null);
  }

  static int @Nullable [] indexes(Status @Nullable [] statuses) {
    return statuses == null ? null : Arrays.stream(statuses).mapToInt(Status::getIndex).toArray();
  }

  /** Returns the places of the active requests that are complete, or null if none is active. */
  private static int @Nullable [] ready(Binding binding, Request[] requests, boolean waiting) {
    binding.checkArray(requests, "requests");
    int[] active =
        IntStream.range(0, requests.length)
            .filter(i -> requests[i] != null && requests[i].isActive())
            .toArray();
    if (active.length == 0) {
      return null;
    }
    IntStream.Builder ready = IntStream.builder();
    run(
        binding,
        () -> {
          boolean found = false;
          for (int i : active) {
            if (requests[i].isComplete()) {
              ready.add(i);
              found = true;
            }
          }
          return found;
        },
        waiting);
    return ready.build().toArray();
  }

  private static boolean run(Binding binding, ProgressTask task, boolean waiting) {
    try {
      if (waiting) {
        MPI.progress().await(task);
      }
      return waiting || MPI.progress().test(task);
    } catch (Fault fault) {
      throw binding.failed(fault);
    }
  }

  private static Status[] concludeWithStatuses(
      Binding binding, Request[] requests, int @Nullable [] places) {
    Status[] statuses = new Status[places == null ? requests.length : places.length];
    conclude(binding, requests, places, statuses);
    return statuses;
  }

  /** Concludes those at {@code places}, or else all, before it reports the first error. */
  private static void conclude(
      Binding binding, Request[] requests, int @Nullable [] places, Status @Nullable [] statuses) {
    Supplier<MPIException> error = null;
    for (int i = 0; i < (places == null ? requests.length : places.length); i++) {
      int place = places == null ? i : places[i];
      try {
        if (statuses != null) {
          statuses[i] = requests[place] == null ? new Status() : requests[place].conclude();
          statuses[i].index = place;
        } else if (requests[place] != null) {
          requests[place].dismiss();
        }
      } catch (Fault fault) {
        Fault named =
            new Fault(
                ErrorClass.IN_STATUS,
                "request "
                    + place
                    + " has MPI_ERR_"
                    + fault.errorClass()
                    + ": "
                    + fault.getMessage(),
                fault);
        error = error != null ? error : () -> requests[place].failed(binding, named);
      }
    }
    if (error != null) {
      throw error.get();
    }
  }

  /** Waits for the requests in turn, and does not return to one that is complete. */
  private static final class AllComplete implements ProgressTask {
    private final Request[] requests;
    private int next;

    AllComplete(Request[] requests) {
      this.requests = requests;
    }

    @Override
    public boolean advance() {
      while (next < requests.length && (requests[next] == null || requests[next].isComplete())) {
        next++;
      }
      return next == requests.length;
    }
  }
}
